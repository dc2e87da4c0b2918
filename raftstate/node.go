package raftstate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var (
	// ErrNodeExists refuses a node whose name or data directory is that of another.
	ErrNodeExists = errors.New("the cluster has that node already")
	// ErrNoNode says that the cluster has no node of a name.
	ErrNoNode = errors.New("no such node")
)

// Contact is what a node says about itself.
type Contact struct {
	Name string `json:"name"`
	// Address is that of its cluster port.
	Address    string `json:"address,omitempty"`
	APIAddress string `json:"api_address,omitempty"`
	// StoreID is the id of its data directory.
	StoreID string `json:"store_id"`
}

// Node is a row of the table of nodes, which Raft's own list of servers follows.
type Node struct {
	// ID is its Member.ID. A node that joins again gets a new one.
	ID string `json:"id"`
	Contact
	Draining bool `json:"draining,omitempty"`
	// Retiring is set while the node gives up its vote, before it is deleted.
	Retiring bool `json:"retiring,omitempty"`
}

func (t *tables) nodes() []Node {
	return slices.SortedFunc(maps.Values(t.Nodes), func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
}

func (t *tables) nodeNamed(name string) (Node, error) {
	for _, node := range t.Nodes {
		if node.Name == name {
			return node, nil
		}
	}
	return Node{}, fmt.Errorf("%w: %q", ErrNoNode, name)
}

func (t *tables) deleteNode(id string) {
	delete(t.Nodes, id)
	delete(t.Proposers, id)
	t.Removed[id] = true
}

// Nodes returns the cluster's nodes, sorted by name.
func (m *Member) Nodes() []Node { return read(m, (*tables).nodes) }

// Node returns the node with an id.
func (m *Member) Node(id string) (Node, bool) {
	node := read(m, func(t *tables) Node { return t.Nodes[id] })
	return node, node.ID != ""
}

// NodeNamed returns the node of a name, or ErrNoNode.
func (m *Member) NodeNamed(name string) (node Node, err error) {
	m.machine.mu.RLock()
	defer m.machine.mu.RUnlock()
	return m.machine.tables.nodeNamed(name)
}

// Removed says whether an id was that of a node. One that is merely unknown may have joined
// later than this member has caught up with.
func (m *Member) Removed(id string) bool {
	return read(m, func(t *tables) bool { return t.Removed[id] })
}

// AdmitNode adds a node, or fails with ErrNodeExists. One with the same name and data
// directory is replaced: it has lost its log, or never learnt that it was admitted.
func (m *Member) AdmitNode(ctx context.Context, id string, contact Contact) error {
	return m.propose(ctx, command{AdmitNode: &admitNode{ID: id, Contact: contact}})
}

type admitNode Node

func (c *admitNode) apply(t *tables) error {
	var replaced Node
	for _, node := range t.nodes() {
		switch sameName, sameStore := node.Name == c.Name, node.StoreID == c.StoreID; {
		case sameName && sameStore:
			replaced = node
		case sameName:
			return fmt.Errorf("%w: %q has another data directory. Start it with that one, or choose another name. "+
				"If that directory is lost, first run `weir cluster remove %s --force`", ErrNodeExists, c.Name, c.Name)
		case sameStore:
			return fmt.Errorf("%w: this data directory is that of node %q, or a copy of it", ErrNodeExists, node.Name)
		}
	}
	if replaced.ID != "" && replaced.ID != c.ID {
		t.deleteNode(replaced.ID)
	}
	t.Nodes[c.ID] = Node{ID: c.ID, Contact: c.Contact, Draining: replaced.Draining}
	return nil
}

// AnnounceNode changes what the cluster knows of a node.
func (m *Member) AnnounceNode(ctx context.Context, id string, contact Contact) error {
	return m.propose(ctx, command{AnnounceNode: &announceNode{ID: id, Contact: contact}})
}

type announceNode Node

func (c *announceNode) apply(t *tables) error {
	node, exists := t.Nodes[c.ID]
	if !exists {
		return fmt.Errorf("%w: %q", ErrNoNode, c.Name)
	}
	if other, err := t.nodeNamed(c.Name); err == nil && other.ID != c.ID {
		return fmt.Errorf("%w: %q", ErrNodeExists, c.Name)
	}
	node.Contact = c.Contact
	t.Nodes[c.ID] = node
	return nil
}

// SetDraining marks a node as draining, or clears the mark. It fails with ErrNoNode.
func (m *Member) SetDraining(ctx context.Context, name string, draining bool) error {
	return m.propose(ctx, command{SetDraining: &setDraining{name, draining}})
}

type setDraining struct {
	Name     string `json:"name"`
	Draining bool   `json:"draining"`
}

func (c *setDraining) apply(t *tables) error {
	node, err := t.nodeNamed(c.Name)
	if err == nil {
		node.Draining = c.Draining
		t.Nodes[node.ID] = node
	}
	return err
}

// RetireNode asks the coordinator to remove a node, which must not be the last.
func (m *Member) RetireNode(ctx context.Context, name string) error {
	return m.propose(ctx, command{RetireNode: &retireNode{name}})
}

type retireNode struct {
	Name string `json:"name"`
}

func (c *retireNode) apply(t *tables) error {
	node, err := t.nodeNamed(c.Name)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(t.nodes(), func(other Node) bool { return other.ID != node.ID && !other.Retiring }) {
		return fmt.Errorf("%q is the last node of the cluster", c.Name)
	}
	node.Retiring = true
	t.Nodes[node.ID] = node
	return nil
}

// DeleteNode deletes a node that no longer votes. Only the leader of term can.
func (m *Member) DeleteNode(ctx context.Context, term uint64, id string) error {
	return m.proposeHere(ctx, command{Term: term, DeleteNode: &deleteNode{id}})
}

type deleteNode struct {
	ID string `json:"id"`
}

func (c *deleteNode) apply(t *tables) error {
	t.deleteNode(c.ID)
	return nil
}
