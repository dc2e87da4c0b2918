// Package attribute holds the attributes of FlowFiles, and their encoding in queue
// pages and provenance.
package attribute

import (
	"iter"
	"maps"
	"math"
	"slices"
)

// A set is rebuilt each time it has grown by this many changes, so that a FlowFile
// going round a loop does not grow for ever.
const compactEvery = 64

// Set is an immutable set of attributes. The zero Set is empty.
//
// It is a chain of changes, newest first: a change costs one small allocation, and
// the million pieces of a split share all that their parent had.
type Set struct{ top *change }

type change struct {
	below       *change
	name, value string
	depth       int32
	removed     bool
	// weight bounds the bytes of the chain from above, in weightBytes. It saturates.
	weight uint16
}

// weightBytes is coarse so that the weight fits in what would be a change's padding.
const weightBytes = 64

func changeOn(below *change, name, value string, removed bool) change {
	weight := (len(name)+len(value))/weightBytes + 1
	if below != nil {
		weight += int(below.weight)
	}
	return change{below, name, value, int32(below.height() + 1), removed, uint16(min(weight, math.MaxUint16))}
}

func (c *change) height() int {
	if c == nil {
		return 0
	}
	return int(c.depth)
}

// Get returns an attribute's value, and whether it is set.
func (s Set) Get(name string) (string, bool) {
	for c := s.top; c != nil; c = c.below {
		if c.name == name {
			return c.value, !c.removed
		}
	}
	return "", false
}

// With returns the set with an attribute added or replaced.
func (s Set) With(name, value string) Set { return s.push(name, value, false).compact() }

// Without returns the set without an attribute.
func (s Set) Without(name string) Set {
	if _, ok := s.Get(name); !ok {
		return s
	}
	return s.push(name, "", true).compact()
}

func (s Set) push(name, value string, removed bool) Set {
	top := changeOn(s.top, name, value, removed)
	return Set{&top}
}

func (s Set) compact() Set {
	if s.top.height()%compactEvery != 0 {
		return s
	}
	live := s.Map()
	if len(live) > s.top.height()/2 {
		return s
	}
	var rebuilt Set
	for _, name := range slices.Sorted(maps.Keys(live)) {
		rebuilt = rebuilt.push(name, live[name], false)
	}
	return rebuilt
}

// Map returns a copy of the attributes.
func (s Set) Map() map[string]string {
	changes := make([]*change, s.top.height())
	for c := s.top; c != nil; c = c.below {
		changes[c.depth-1] = c
	}
	live := make(map[string]string, len(changes))
	for _, c := range changes {
		if c.removed {
			delete(live, c.name)
		} else {
			live[c.name] = c.value
		}
	}
	return live
}

// All yields the attributes by name.
func (s Set) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		live := s.Map()
		for _, name := range slices.Sorted(maps.Keys(live)) {
			if !yield(name, live[name]) {
				return
			}
		}
	}
}
