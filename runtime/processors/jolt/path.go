package jolt

import (
	"regexp"
	"strconv"
	"strings"
)

// path is a dotted path, such as "a.&1[#2].@(1,name)".
type path []step

type step struct {
	isIndex bool
	// name returns the key or index, if there is one here. It is nil for [], which appends.
	name func(r *run) (string, bool)
}

func compilePath(written string, s scope) (p path) {
	if strings.TrimSpace(written) == "" {
		return nil
	}
	// An index, a lookup in brackets or up to the next dot, a name, or a dot.
	tokens := regexp.MustCompile(`(?s)^(?:\[(?:@\([^()]*\)|[^][])*\]|@\([^()]*\)|@[^.(][^.[]*|(?:\\.|[^.[@\\])+|\.)`)
	for rest, previous := written, "."; rest != ""; rest = rest[len(previous):] {
		token := tokens.FindString(rest)
		if token == "" || token[0] == '@' && previous != "." && previous[0] != '@' || previous[0] == '[' && token[0] != '.' && token[0] != '[' {
			refuse("%q is not a path: it goes wrong at %q", written, rest)
		}
		switch previous = token; {
		case token == ".":
		case token[0] == '[':
			p = append(p, compileIndex(token[1:len(token)-1], s))
		case token[0] == '@':
			p = append(p, step{name: compileLookup(token, s).name})
		case strings.ContainsAny(bare(token), "*$") || strings.HasPrefix(token, "#"):
			refuse("%q is not a path: *, $ and # need a backslash before them there", written)
		default:
			t := compileTemplate(token, s)
			p = append(p, step{name: func(r *run) (string, bool) { return t.text(r), true }})
		}
	}
	return p
}

func compileIndex(written string, s scope) step {
	index := step{isIndex: true}
	_, isNumber := indexIn(written)
	switch {
	case written == "":
	case isNumber:
		index.name = func(*run) (string, bool) { return written, true }
	case written[0] == '&':
		ref := compileReference(written, s)
		index.name = func(r *run) (string, bool) { return ref.text(r), true }
	case written[0] == '#':
		ref := compileReference(written, s)
		index.name = func(r *run) (string, bool) { return strconv.Itoa(r.up(ref.up).matches), true }
	case written[0] == '@':
		index.name = compileLookup(written, s).name
	default:
		refuse("[%s] is not an index", written)
	}
	return index
}

// lookup is @(up,path): a value elsewhere in the input.
type lookup struct {
	up   int
	path path
}

func compileLookup(written string, s scope) (l lookup) {
	inner := written[1:]
	if strings.HasPrefix(inner, "(") && strings.HasSuffix(inner, ")") {
		inner = inner[1 : len(inner)-1]
	}
	if inner == "" || inner[0] == '(' || strings.ContainsAny(bare(inner), "@*") || strings.Contains(inner, "[]") {
		refuse("%s is not a lookup; write one as @name or @(1,a.b)", written)
	}
	if inner[0] >= '0' && inner[0] <= '9' {
		var levels string
		var ok bool
		levels, inner, _ = strings.Cut(inner, ",")
		if l.up, ok = indexIn(levels); !ok {
			refuse("%s is not a lookup; a comma follows its number", written)
		}
	}
	s.check(written, l.up, 0)
	l.path = compilePath(inner, s)
	return l
}

func (l lookup) value(r *run) (any, bool) { return l.path.read(r, r.up(l.up).input) }

// name returns the value as a key, if it is a scalar. A number loses its fraction.
func (l lookup) name(r *run) (string, bool) {
	switch v, _ := l.value(r); v := v.(type) {
	case string, bool:
		return textOf(v), true
	case number:
		if v.isWhole() {
			return string(v), true
		}
		return string(v.truncated()), true
	}
	return "", false
}

func (p path) read(r *run, from any) (any, bool) {
	for _, s := range p {
		if s.name == nil {
			return nil, false
		}
		name, ok := s.name(r)
		_, isArray := from.(*array)
		if _, isObject := from.(*object); !ok || isArray != s.isIndex || !isArray && !isObject {
			return nil, false
		}
		if from, _, ok = childOf(from, name, 0); !ok {
			return nil, false
		}
	}
	return from, true
}

// place returns where the path leads from root, and makes what is missing on the way.
// It is nil if a step has no name, or meets a value of another kind.
func (p path) place(r *run, root *any) *any {
	// Nothing is made unless every step has a name.
	names, indexes := make([]string, 0, 8), make([]int, 0, 8)
	for _, s := range p {
		name, index, ok := "", -1, true
		if s.name != nil {
			if name, ok = s.name(r); ok && s.isIndex {
				index, ok = indexIn(name)
			}
		}
		if !ok {
			return nil
		}
		names, indexes = append(names, name), append(indexes, index)
	}
	for i, s := range p {
		if *root == nil {
			*root = newContainer(s.isIndex)
		}
		if o, ok := (*root).(*object); ok && !s.isIndex {
			if root = o.slot(names[i]); *root == nil {
				r.spend(len(names[i]))
			}
		} else if a, ok := (*root).(*array); ok && s.isIndex && s.name == nil {
			root = r.element(a, len(a.all()))
		} else if ok && s.isIndex {
			root = r.element(a, indexes[i])
		} else {
			return nil
		}
	}
	return root
}

func newContainer(isArray bool) any {
	if isArray {
		return &array{}
	}
	return &object{}
}
