package jolt

import (
	"slices"
	"strconv"
	"strings"
)

// removal is a key of the operation remove. Without children it removes what it matches.
type removal struct {
	key
	children []removal
	isLeaf   bool
}

func compileRemove(spec *object) operation {
	all := compileRemovals(spec)
	return func(_ *run, input any) any {
		remove(all, input)
		return input
	}
}

func compileRemovals(spec *object) (all []removal) {
	eachKey(spec, func(written string, value any) {
		one := removal{key: starKey(strings.Split(written, "*"))}
		if inner, ok := value.(*object); ok {
			one.children = compileRemovals(inner)
		} else if text, ok := value.(string); ok && strings.TrimSpace(text) == "" {
			one.isLeaf = true
		} else {
			refuse(`the value must be "" or an object`)
		}
		all = append(all, one)
	})
	return all
}

func remove(all []removal, input any) {
	// visit removes what is to go inside a child, and says whether all of it is.
	visit := func(name string, child any, inArray bool) (unwanted bool) {
		for i := range all {
			one := &all[i]
			if _, matches := one.match(nil, name); matches && (!inArray || one.kind == literalKey || one.kind == anyKey) {
				if unwanted = unwanted || one.isLeaf; !unwanted {
					remove(one.children, child)
				}
			}
		}
		return unwanted
	}
	switch input := input.(type) {
	case *object:
		input.removeIf(func(m member) bool { return visit(m.key, m.value, false) })
	case *array:
		index := -1
		input.elements = slices.DeleteFunc(input.all(), func(element any) bool {
			index++
			return visit(strconv.Itoa(index), element, true)
		})
	}
}
