package jolt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/runtime/processors/internal/content"
	"github.com/weir/weir/runtime/processors/internal/document"
)

// A tree is nil, a bool, a string, a number, an *object or an *array. The last two are
// read from their source only when something looks inside, so moving one costs nothing.

// number is a number as it is written.
type number string

type member struct {
	key   string
	value any
}

type object struct {
	source  document.Value // until it has been read
	members []member
	// index is made once there are too many members to search.
	index map[string]int
}

type array struct {
	source   document.Value
	elements []any
}

var noSource document.Value

func treeOf(v document.Value) any {
	switch kind := v.Kind(); kind {
	case '{':
		return &object{source: v}
	case '[':
		return &array{source: v}
	case '"':
		return string(v.Text())
	case '0':
		return number(v.Raw())
	case 'n':
		return nil
	default:
		return kind == 't'
	}
}

func (a *array) all() []any {
	if a.source != noSource {
		a.elements = make([]any, 0, a.source.Len())
		for child := range a.source.Children() {
			a.elements = append(a.elements, treeOf(child))
		}
		a.source = noSource
	}
	return a.elements
}

func (o *object) all() []member {
	if o.source != noSource {
		o.members = make([]member, 0, o.source.Len())
		for child := range o.source.Children() {
			o.members = append(o.members, member{string(child.Key()), treeOf(child)})
		}
		o.source = noSource
	}
	return o.members
}

func (o *object) find(key string) int {
	const searchable = 16
	if len(o.all()) <= searchable {
		return slices.IndexFunc(o.members, func(m member) bool { return m.key == key })
	}
	if o.index == nil {
		o.index = make(map[string]int, len(o.members))
		for i, m := range o.members {
			o.index[m.key] = i
		}
	}
	if i, ok := o.index[key]; ok {
		return i
	}
	return -1
}

func (o *object) get(key string) (any, bool) {
	if i := o.find(key); i >= 0 {
		return o.members[i].value, true
	}
	return nil, false
}

// slot returns the place of a key's value, which is null if it is new. It is valid until the next key is added.
func (o *object) slot(key string) *any {
	i := o.find(key)
	if i < 0 {
		if i = len(o.members); o.index != nil {
			o.index[key] = i
		} else if i == 0 {
			o.members = make([]member, 0, 4)
		}
		o.members = append(o.members, member{key: key})
	}
	return &o.members[i].value
}

func (o *object) removeIf(unwanted func(member) bool) {
	o.members, o.index = slices.DeleteFunc(o.all(), unwanted), nil
}

// textOf spells a value as Java does, which is what Jolt's keys match and its functions join.
func textOf(v any) string {
	var parts []string
	switch v := v.(type) {
	case string:
		return v
	case number:
		return string(v)
	case bool:
		if v {
			return "true"
		}
		return "false"
	case *array:
		for _, element := range v.all() {
			parts = append(parts, textOf(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *object:
		for _, m := range v.all() {
			parts = append(parts, m.key+"="+textOf(m.value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}

// sortKeys is the operation sort. Keys that start with ~ come first.
func sortKeys(v any) any {
	switch v := v.(type) {
	case *array:
		for _, element := range v.all() {
			sortKeys(element)
		}
	case *object:
		rank := func(m member) int { return strings.Index(m.key[:min(len(m.key), 1)], "~") }
		slices.SortFunc(v.all(), func(a, b member) int { return cmp.Or(rank(b)-rank(a), strings.Compare(a.key, b.key)) })
		v.index = nil
		for _, m := range v.members {
			sortKeys(m.value)
		}
	}
	return v
}

// run is the work on one FlowFile.
type run struct {
	limit   content.Limit
	context any
	// output is what shift has written.
	output any
	// separator is the pattern of the call of split that is under way, if that is a constant.
	separator *regexp.Regexp
	// levels is the way from the top to where the walk is.
	levels []level
	// spent estimates the bytes that the present operation has written.
	spent int
}

func (r *run) spend(bytes int) {
	if r.spent += bytes; r.spent > r.limit.ResultBytes() {
		panic(fault{r.limit.ResultTooLarge()})
	}
}

// copyOf returns a tree that shares nothing changeable with v, and leaves v as it is.
func (r *run) copyOf(v any) any {
	r.spend(2)
	switch v := v.(type) {
	case string:
		r.spend(len(v))
	case *array:
		copied := &array{source: v.source, elements: make([]any, len(v.elements))}
		if v.source != noSource {
			r.spend(len(v.source.Raw()))
		}
		for i, element := range v.elements {
			copied.elements[i] = r.copyOf(element)
		}
		return copied
	case *object:
		copied := &object{source: v.source, members: make([]member, len(v.members))}
		if v.source != noSource {
			r.spend(len(v.source.Raw()))
		}
		for i, m := range v.members {
			r.spend(len(m.key))
			copied.members[i] = member{m.key, r.copyOf(m.value)}
		}
		return copied
	}
	return v
}

// element returns the place of an element, for which it pads the array with nulls.
func (r *run) element(a *array, index int) *any {
	if missing := index + 1 - len(a.all()); missing > 0 {
		r.spend(missing * len("null,"))
		a.elements = append(a.elements, make([]any, missing)...)
	}
	return &a.elements[index]
}

func (r *run) appendJSON(dst []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		dst = appendString(dst, v)
	case *array:
		if v.source != noSource {
			return v.source.AppendCompact(dst)
		}
		dst = append(dst, '[')
		for i, element := range v.elements {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = r.appendJSON(dst, element)
		}
		dst = append(dst, ']')
	case *object:
		if v.source != noSource {
			return v.source.AppendCompact(dst)
		}
		dst = append(dst, '{')
		for i, m := range v.members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = r.appendJSON(append(appendString(dst, m.key), ':'), m.value)
		}
		dst = append(dst, '}')
	default:
		dst = append(dst, textOf(v)...)
	}
	if len(dst) > r.limit.ResultBytes() {
		panic(fault{r.limit.ResultTooLarge()})
	}
	return dst
}

func appendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // every text here is valid UTF-8
	return dst
}
