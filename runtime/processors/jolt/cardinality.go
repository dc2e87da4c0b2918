package jolt

import "strings"

// The operation cardinality makes a value a list (MANY), or a list its first element (ONE).

func compileCardinality(spec *object) operation {
	apply := compileCardinalities(spec)
	return func(r *run, input any) any {
		holder := &object{members: []member{{topKey, input}}}
		r.start(holder)
		apply(r, level{key: topKey, input: input}, true)
		return holder.members[0].value
	}
}

func compileCardinalities(value any) func(*run, level, bool) {
	spec, hasChildren := value.(*object)
	if !hasChildren {
		adjust := compileAdjustment(value)
		return func(r *run, matched level, _ bool) { adjust(r, matched) }
	} else if len(spec.all()) == 0 {
		refuse("an object in a cardinality spec cannot be empty")
	}
	inner := rules{inputOrder: true}
	var own func(*run, level) any
	for _, m := range spec.all() {
		func() {
			defer within(`"` + m.key + `"`)
			if m.key == "@" {
				own = compileAdjustment(m.value)
			} else {
				inner.add(rule{starKey(strings.Split(m.key, "*")), compileCardinalities(m.value)})
			}
		}()
	}
	return func(r *run, matched level, _ bool) {
		if own != nil {
			matched.input = own(r, matched)
		}
		r.push(matched)
		inner.walk(r)
		r.pop()
	}
}

// compileAdjustment returns what changes a value in its parent. That gives what the keys
// beside an @ then see, which in Jolt is nothing after a ONE that found no list.
func compileAdjustment(value any) func(*run, level) any {
	if value != "ONE" && value != "MANY" {
		refuse(`the value must be "ONE" or "MANY"`)
	}
	return func(r *run, matched level) (result any) {
		list, isList := matched.input.(*array)
		switch {
		case value == "ONE" && !isList:
			return nil
		case value == "ONE" && len(list.all()) > 0:
			result = list.elements[0]
		case value == "ONE":
		case isList:
			return list
		case matched.input == nil:
			result = &array{}
		default:
			result = &array{elements: []any{matched.input}}
		}
		if place := placeIn(r.up(0).input, matched.key); place != nil {
			*place = result
		}
		return result
	}
}

// placeIn returns the place of a key in an object, or of an element that an array has.
func placeIn(container any, name string) *any {
	switch container := container.(type) {
	case *object:
		return container.slot(name)
	case *array:
		if i, ok := indexIn(name); ok && i < len(container.all()) {
			return &container.elements[i]
		}
	}
	return nil
}
