package jolt

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/lang/suggest"
)

// The modify operations change the input in place, to constants, to other values and to
// the results of functions.

// mode says when a value is written. A key that starts with one has it in place of the operation's.
type mode byte

const (
	overwrite mode = '+'
	ifNull    mode = '~'
	ifAbsent  mode = '_'
)

// set writes a value into the last level, if the mode allows that.
func (m mode) set(r *run, name string, value any) bool {
	parent := r.up(0)
	old, present, _ := childOf(parent.input, name, parent.length)
	if m == ifNull && old != nil || m == ifAbsent && present {
		return false
	}
	place := placeIn(parent.input, name)
	if place != nil {
		*place = value
	}
	return place != nil
}

// modifying is what is under a key of the spec.
type modifying struct {
	rules
	// The keys show that the input must be an object or an array. With only a * it may be either.
	forObject, forArray bool
	lastIndex           int
}

func compileModify(spec *object, m mode) operation {
	all := compileModifying(spec, m, top)
	return func(r *run, input any) any {
		if r.start(input); input != nil {
			all.enter(r, level{key: topKey, input: input}, m)
		}
		return input
	}
}

func compileModifying(spec *object, operationMode mode, s scope) *modifying {
	mo := &modifying{rules: rules{evenAbsent: true}, lastIndex: -1}
	eachKey(spec, func(written string, value any) {
		m := operationMode
		if written != "" && strings.IndexByte("+~_", written[0]) >= 0 {
			m, written = mode(written[0]), written[1:]
		}
		onlyIfPresent := len(written) > 1 && strings.HasSuffix(written, "?") && !strings.HasSuffix(written, `\?`)
		if onlyIfPresent {
			written = written[:len(written)-1]
		}
		k := mo.compileKey(written, onlyIfPresent)
		apply := compileModification(value, m, operationMode, s.with(k.stars))
		mo.add(rule{k, func(r *run, matched level, present bool) {
			if present || !onlyIfPresent {
				apply(r, matched, present)
			}
		}})
	})
	if mo.forObject && mo.forArray {
		refuse("names and indexes cannot stand side by side")
	}
	return mo
}

func (mo *modifying) compileKey(written string, onlyIfPresent bool) key {
	if index, ok := indexIn(strings.Trim(written, "[]")); ok && strings.HasPrefix(written, "[") && strings.HasSuffix(written, "]") {
		if mo.forArray = true; !onlyIfPresent {
			mo.lastIndex = max(mo.lastIndex, index)
		}
		return key{text: strconv.Itoa(index)}
	}
	if strings.ContainsAny(bare(written), "@$&[") || strings.HasPrefix(written, "#") {
		refuse("modify takes names, * and [0] as keys; put a backslash before @, $, &, # or [")
	}
	k := starKey(cutUnescaped(written, '*'))
	mo.forObject = mo.forObject || k.kind != anyKey
	return k
}

func compileModification(value any, m, operationMode mode, s scope) func(*run, level, bool) {
	if spec, ok := value.(*object); ok && len(spec.all()) > 0 {
		inner := compileModifying(spec, operationMode, s)
		inner.inputOrder = m == ifAbsent && inner.forArray && len(inner.others) > 0
		return func(r *run, matched level, _ bool) { inner.enter(r, matched, m) }
	}
	written := []any{value}
	if list, ok := value.(*array); ok && len(list.all()) > 0 {
		written = list.elements
	}
	var choices []source
	for _, one := range written {
		choices = append(choices, compileSource(one, s))
	}
	return func(r *run, matched level, present bool) {
		for _, choice := range choices {
			r.push(matched)
			result, ok := choice(r, present)
			if r.pop(); ok {
				m.set(r, matched.key, r.copyOf(result))
				return
			}
		}
	}
}

func (mo *modifying) enter(r *run, matched level, m mode) {
	if matched.input == nil && (mo.forObject || mo.forArray) {
		if made := newContainer(mo.forArray); m.set(r, matched.key, made) {
			matched.input = made
		}
	}
	_, isObject := matched.input.(*object)
	list, isArray := matched.input.(*array)
	if !isObject && !isArray || mo.forObject && isArray || mo.forArray && isObject {
		return
	}
	if isArray {
		if matched.length = len(list.all()); mo.lastIndex >= 0 {
			r.element(list, mo.lastIndex)
		}
	}
	r.push(matched)
	mo.walk(r)
	r.pop()
}

// source gives a value, or nothing. It is told whether the input has the key that it is for.
type source func(r *run, present bool) (any, bool)

func constant(value any) source { return func(*run, bool) (any, bool) { return value, true } }

func compileSource(value any, s scope) source {
	switch text, _ := value.(string); {
	case strings.HasPrefix(text, "="):
		return compileCall(text[1:], s)
	case strings.HasPrefix(text, "^"):
		p := compilePath(text[1:], s)
		return func(r *run, _ bool) (any, bool) { return p.read(r, r.context) }
	case strings.HasPrefix(text, "@"):
		l := compileLookup(text, s)
		return func(r *run, _ bool) (any, bool) { return l.value(r) }
	}
	return constant(value)
}

// compileCall takes "name(a, b)", or "name", which works on the key's own value.
func compileCall(written string, s scope) source {
	name, list, hasArguments := strings.Cut(written, "(")
	call, known := functions()[name]
	if !known {
		refuse("Jolt has no function %q%s", name, strings.TrimSuffix(strings.Replace(suggest.Hint(name, functionNames()), " Did", "; did", 1), "."))
	}
	arguments := []source{func(r *run, present bool) (any, bool) { return r.up(0).input, present }}
	var separator *regexp.Regexp
	if hasArguments {
		if arguments = nil; !strings.HasSuffix(list, ")") {
			refuse("=%s does not end in a bracket", written)
		}
		for i, argument := range splitArguments(list[:len(list)-1]) {
			argument = strings.TrimSpace(argument)
			arguments = append(arguments, compileArgument(argument, s))
			if name == "split" && i == 0 && argument != "" && argument[0] != '@' && argument[0] != '^' {
				pattern, _ := arguments[0](nil, false)
				separator = compileSeparator(textOf(pattern))
			}
		}
	}
	return func(r *run, present bool) (any, bool) {
		values := make([]any, len(arguments))
		for i, argument := range arguments {
			var ok bool
			// Among several, one that is missing is null.
			if values[i], ok = argument(r, present); !ok && len(arguments) == 1 {
				return nil, false
			}
		}
		r.separator = separator
		return call(r, values)
	}
}

func splitArguments(list string) (arguments []string) {
	start, quoted, bracketed := 0, false, false
	for i, c := range list {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(' || c == ')':
			bracketed = c == '('
		case c == ',' && !bracketed:
			arguments, start = append(arguments, list[start:i]), i+1
		}
	}
	return append(arguments, list[start:])
}

func compileArgument(written string, s scope) source {
	switch n, isNumber := numberOf(written); {
	case written == "":
		return constant(nil)
	case written[0] == '=':
		refuse("%s: a function cannot be an argument; give its result a key of its own first", written)
	case written[0] == '^' || written[0] == '@':
		return compileSource(written, s)
	case len(written) > 1 && written[0] == '\'' && strings.HasSuffix(written, "'"):
		return constant(written[1 : len(written)-1])
	case slices.Contains([]string{"true", "false"}, strings.ToLower(written)):
		return constant(strings.EqualFold(written, "true"))
	case isNumber:
		return constant(n)
	}
	return constant(written)
}
