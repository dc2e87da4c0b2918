package graph

import "slices"

// BackendType is the type of service that can keep a queue.
const BackendType = "kafka"

// QueueName is what a backend knows a queue by. It stays when the processor is moved.
type QueueName struct {
	// Space keeps apart the clusters that share a backend.
	Space string `json:"space"`
	Name  string `json:"name"`
}

// FormerQueue is a queue in a backend that a processor no longer uses. Nothing is added to
// it, and it is read until a plan finds it empty.
type FormerQueue struct {
	ID   ID        `json:"id"`
	Name QueueName `json:"name"`
	// Backend is one of Services, which are as they were then, each after those that it refers to.
	Backend  Address    `json:"backend"`
	Services []*Service `json:"services"`
}

// QueueName returns the name of a processor's queue in its backend.
func (g *Graph) QueueName(p *Processor) QueueName {
	if p.BackedAs != (QueueName{}) {
		return p.BackedAs
	}
	return QueueName{Name: g.Project + "." + string(p.Address)}
}

// MovedFromBackend finds the processors that would send a backed queue's FlowFiles to another
// node's disk, where the node that fetched them cannot follow them. It returns that queue's processor for each.
func MovedFromBackend(processors []*Processor) map[Address]Address {
	next := slices.DeleteFunc(slices.Clone(processors), func(p *Processor) bool { return p.Queue.Backend == "" })
	if len(next) == 0 {
		return nil
	}
	readers := map[Address][]*Processor{}
	for _, p := range processors {
		for _, from := range p.From {
			readers[from.Processor] = append(readers[from.Processor], p)
		}
	}
	origins, moving := map[Address]Address{}, map[Address]Address{}
	for _, p := range next {
		origins[p.Address] = p.Address
	}
	for ; len(next) > 0; next = next[1:] {
		p := next[0]
		if p.Queue.Balance != "" || p.Queue.Backend == "" && p.RunsOnOne() {
			moving[p.Address] = origins[p.Address]
		}
		for _, reader := range readers[p.Address] {
			if origins[reader.Address] == "" {
				origins[reader.Address], next = origins[p.Address], append(next, reader)
			}
		}
	}
	return moving
}
