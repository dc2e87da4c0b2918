// Package attribute holds the attributes of FlowFiles, and their encoding in queue
// pages and provenance.
package attribute

import (
	"iter"
	"maps"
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
	return Set{&change{s.top, name, value, int32(s.top.height() + 1), removed}}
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
