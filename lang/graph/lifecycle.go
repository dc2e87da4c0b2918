package graph

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// ID names a processor for as long as it lives, whatever it is renamed to. Queues, state
// and delivery markers belong to it.
//
// In a project's first revision it is the address. A processor that comes later has
// ADDRESS#REVISION, so that no id is ever given twice.
type ID string

// NewID returns the id of a processor that first appears in the given revision.
func NewID(address Address, revision uint64) ID {
	if revision <= 1 {
		return ID(address)
	}
	return ID(fmt.Sprintf("%s#%d", address, revision))
}

// FirstAddress returns the address at which the processor began.
func (id ID) FirstAddress() Address {
	if at := strings.LastIndexAny(string(id), "#]"); at >= 0 && id[at] == '#' {
		return Address(id[:at])
	}
	return Address(id)
}

// Name spells the id so that it cannot be taken for an address.
func (id ID) Name() Address {
	if id.FirstAddress() == Address(id) {
		return Address(id + "#1")
	}
	return Address(id)
}

// ID returns the processor's id.
func (p *Processor) ID() ID { return cmp.Or(p.AssignedID, ID(p.Address)) }

// Move is a moved block. Its addresses may be those of flows or modules, and then
// stand for all that is inside.
type Move struct {
	From Address `json:"from"`
	To   Address `json:"to"`
}

// Fate is what becomes of the data of a processor that is no longer defined.
type Fate string

// The fates. Only Discard deletes anything, and only it deletes state.
const (
	// Park keeps the data where it is, until a processor has the address again.
	Park Fate = "park"
	// Drain finishes the queue under the old definition, and parks the dead letters.
	Drain   Fate = "drain"
	Discard Fate = "discard"
	// HandOver gives the queue and the dead letters to another processor.
	HandOver Fate = "hand_over"
)

// Removal is a removed block. From may be the address of a flow or module.
type Removal struct {
	From Address `json:"from"`
	Fate Fate    `json:"fate"`
	To   Address `json:"to,omitempty"` // under HandOver, a processor with a queue
}

// Retired is a processor that an earlier revision had, and that may still hold something.
type Retired struct {
	ID      ID      `json:"id"`
	Address Address `json:"address"` // its last
	Fate    Fate    `json:"fate"`
	To      ID      `json:"to,omitempty"` // under HandOver

	// Processor is its last definition, if that is known. Services holds those that it
	// needs as they were then, each after those that it refers to. Readers says who read
	// each of its relationships.
	Processor *Processor      `json:"processor,omitempty"`
	Services  []*Service      `json:"services,omitempty"`
	Readers   map[string][]ID `json:"readers,omitempty"`
}

// Parameter is the effective value of one of a project's parameters, for plans to show.
type Parameter struct {
	Name string `json:"name"`
	// Value is absent if the parameter is sensitive, or holds a secret.
	Value     json.RawMessage `json:"value,omitempty"`
	Sensitive bool            `json:"sensitive,omitempty"`
	// Secrets lists the references in a sensitive value.
	Secrets []string `json:"secrets,omitempty"`
	// Origin is "--param", "context NAME" or "default".
	Origin string `json:"origin"`
}

// RetiredWith returns the retired processor with an id, or nil.
func (g *Graph) RetiredWith(id ID) *Retired {
	if at := slices.IndexFunc(g.Retired, func(r *Retired) bool { return r.ID == id }); at >= 0 {
		return g.Retired[at]
	}
	return nil
}

// AddressOf returns the address that a processor has, or had when the graph last knew it.
func (g *Graph) AddressOf(id ID) Address {
	if r := g.RetiredWith(id); r != nil {
		return r.Address
	}
	if at := slices.IndexFunc(g.Processors, func(p *Processor) bool { return p.ID() == id }); at >= 0 {
		return g.Processors[at].Address
	}
	return id.FirstAddress()
}

// Names returns a function that says what people call a processor: its address, or the last
// that it had. If another has that address too, one that is no longer defined goes by ID.Name.
func (g *Graph) Names() func(ID) Address {
	defined, retired, users := map[ID]Address{}, map[ID]Address{}, map[Address]int{}
	for _, p := range g.Processors {
		defined[p.ID()] = p.Address
		users[p.Address]++
	}
	for _, r := range g.Retired {
		retired[r.ID] = r.Address
		users[r.Address]++
	}
	return func(id ID) Address {
		if address, found := defined[id]; found {
			return address
		}
		switch address, found := retired[id]; {
		case found && users[address] == 1:
			return address
		case !found && users[id.FirstAddress()] == 0:
			return id.FirstAddress()
		}
		return id.Name()
	}
}
