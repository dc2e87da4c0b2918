package jolt

import (
	"slices"
	"strings"
)

// The operation shift walks the input and the spec together, and writes what matches a
// leaf to the paths that the leaf names.

// shifting is what is under a key of the spec.
type shifting struct {
	// specials run first, whatever the input holds: the keys with @, $ and #.
	specials []func(*run)
	rules
}

func compileShift(spec *object) operation {
	all := compileShifting(spec, top)
	return func(r *run, input any) any {
		r.start(input)
		r.output = nil
		all.enter(r, level{key: topKey, input: input})
		return r.output
	}
}

func compileShifting(spec *object, s scope) *shifting {
	if len(spec.all()) == 0 {
		refuse("an object in a shift spec cannot be empty")
	}
	sh := &shifting{}
	eachKey(spec, func(written string, value any) {
		switch plain := bare(written); {
		case strings.Contains(plain, "@") || strings.Contains(plain, "$") || strings.HasPrefix(written, "#"):
			sh.specials = append(sh.specials, compileSpecial(written, value, s))
		case strings.Contains(plain, "["):
			refuse("a key cannot be an index; write its number alone, or put a backslash before the bracket")
		case strings.Contains(plain, "&") && strings.Contains(plain, "*"):
			refuse("a key cannot have both & and *")
		case strings.Contains(plain, "&"):
			t := compileTemplate(written, s)
			sh.add(shiftRule(key{kind: ampersandKey, text: t.String(), template: t}, value, s))
		default:
			sh.add(shiftRule(starKey(cutUnescaped(written, '*')), value, s))
		}
	})
	// The order of the output follows from this, so it is Jolt's own choice: the input's
	// order if a literal and another key could want the same thing.
	sh.inputOrder = slices.ContainsFunc(sh.others, func(other rule) bool {
		return other.kind == ampersandKey || slices.ContainsFunc(sh.literals, func(literal rule) bool {
			_, matches := other.match(nil, literal.text)
			return matches
		})
	})
	return sh
}

func shiftRule(k key, value any, s scope) rule {
	if spec, ok := value.(*object); ok {
		inner := compileShifting(spec, s.with(k.stars))
		return rule{k, func(r *run, matched level, _ bool) { inner.enter(r, matched) }}
	}
	targets := compileTargets(value, s.with(k.stars))
	return rule{k, func(r *run, matched level, _ bool) {
		targets.write(r, matched, matched.input)
		r.up(0).matches++
	}}
}

// enter returns the level as it was at the end.
func (sh *shifting) enter(r *run, matched level) level {
	r.push(matched)
	for _, special := range sh.specials {
		special(r)
	}
	sh.walk(r)
	matched = *r.up(0)
	r.pop()
	r.up(0).matches++
	return matched
}

// compileSpecial takes a key that gives a value of its own: the input (@), something
// elsewhere in it (@path), a key ($) or its own text (#).
func compileSpecial(written string, value any, s scope) func(*run) {
	spec, hasChildren := value.(*object)
	if written[0] == '@' {
		return compileAt(written, value, s)
	} else if hasChildren && written[0] != '#' {
		refuse("a key with $ takes a path, not an object")
	}
	var text func(*run) string
	if written[0] != '#' {
		text = compileReference(written, s).text
	} else {
		constant := unescaped(written[1:])
		if strings.HasPrefix(constant, "(") && strings.HasSuffix(constant, ")") {
			constant = constant[1 : len(constant)-1]
		} else if constant == "" {
			refuse("# needs the text to write after it")
		}
		text = func(*run) string { return constant }
	}
	if hasChildren {
		inner := compileShifting(spec, s.with(0))
		return func(r *run) { inner.enter(r, level{key: text(r), input: r.up(0).input}) }
	}
	targets := compileTargets(value, s.with(0))
	return func(r *run) {
		name := text(r)
		targets.write(r, level{key: name, input: r.up(0).input}, name)
	}
}

// compileAt makes a level that repeats the key above it, and shares its count of matches.
func compileAt(written string, value any, s scope) func(*run) {
	var source lookup
	if written != "@" {
		source = compileLookup(written, s)
	}
	s = s.with(s[len(s)-1])
	spec, hasChildren := value.(*object)
	if !hasChildren {
		targets := compileTargets(value, s)
		return func(r *run) {
			if found, ok := source.value(r); ok {
				targets.write(r, *r.up(0), found)
			}
		}
	} else if written == "@" {
		refuse("@ alone takes a path, not an object")
	}
	inner := compileShifting(spec, s)
	return func(r *run) {
		if found, ok := source.value(r); ok {
			repeated := *r.up(0)
			repeated.input = found
			matches := inner.enter(r, repeated).matches
			r.up(0).matches = matches + 1
		}
	}
}

type targets []path

func compileTargets(value any, s scope) (all targets) {
	written := []any{value}
	if list, ok := value.(*array); ok {
		written = list.all()
	} else if value == nil {
		return nil
	}
	for _, one := range written {
		text, ok := one.(string)
		if !ok {
			refuse("the value must be a path, a list of paths or null")
		}
		all = append(all, compilePath(text, s))
	}
	return all
}

// write puts a value at each target. Values that meet in one place become a list.
func (t targets) write(r *run, matched level, value any) {
	r.push(matched)
	for _, p := range t {
		place := p.place(r, &r.output)
		if place == nil {
			continue
		}
		switch there := (*place).(type) {
		case nil:
			*place = r.copyOf(value)
		case *array:
			there.elements = append(there.all(), r.copyOf(value))
		default:
			*place = &array{elements: []any{there, r.copyOf(value)}}
		}
	}
	r.pop()
}
