package update

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/processors/internal/rows"
)

// everyItem is the step to all the items of a list.
const everyItem = "*"

// path leads from a record to a value in it. Its first step is a field.
type path []string

// isPath tells a JSON Pointer from a field's name, in which a dot means nothing.
func isPath(name string) bool { return len(name) > 1 && name[0] == '/' }

func parsePath(name string) path {
	if !isPath(name) {
		return path{name}
	}
	steps := strings.Split(name[1:], "/")
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return steps
}

func (p path) parent() path { return p[:len(p)-1] }
func (p path) last() string { return p[len(p)-1] }

func (p path) hasWildcard() bool { return slices.Contains(p[1:], everyItem) }

// absent is the value of a place that has none. A change returns it to remove the place.
type absent struct{}

// change returns node with what to makes of each value at the path. It copies what it changes,
// since an expression's result may be shared. Only where create is set does it make missing
// objects, and object to a value that has no such place.
func change(node any, p path, create bool, to func(old any) (any, error)) (any, error) {
	if len(p) == 0 {
		return to(node)
	}
	inner, err := rows.Decoded(node)
	if err != nil {
		return nil, err
	}
	switch inner := inner.(type) {
	case *value.Object:
		return changeObject(inner, p, create, to)
	case []any:
		return changeList(inner, p, create, to)
	case nil, absent:
		if create && !slices.Contains(p, everyItem) {
			return changeObject(&value.Object{}, p, create, to)
		}
	default:
		if create {
			return nil, fmt.Errorf("a %s has no %q", value.TypeOf(inner), p[0])
		}
	}
	return node, nil
}

func changeObject(object *value.Object, p path, create bool, to func(any) (any, error)) (any, error) {
	var old any = absent{}
	at := slices.Index(object.Keys, p[0])
	if at >= 0 {
		old = object.Values[at]
	}
	changed, err := change(old, p[1:], create, to)
	object = &value.Object{Keys: slices.Clip(object.Keys), Values: slices.Clone(object.Values)}
	switch _, isAbsent := changed.(absent); {
	case at >= 0 && isAbsent:
		object.Keys, object.Values = slices.Concat(object.Keys[:at], object.Keys[at+1:]), slices.Delete(object.Values, at, at+1)
	case at >= 0:
		object.Values[at] = changed
	case !isAbsent:
		object.Add(p[0], changed)
	}
	return object, err
}

func changeList(list []any, p path, create bool, to func(any) (any, error)) (any, error) {
	at, err := strconv.Atoi(p[0])
	if p[0] != everyItem && (err != nil || at < 0 || at >= len(list)) {
		if create {
			return nil, fmt.Errorf("a list of %d items has no %q", len(list), p[0])
		}
		return list, nil
	}
	changed := make([]any, 0, len(list))
	for i, item := range list {
		if i == at || p[0] == everyItem {
			if item, err = change(item, p[1:], create, to); err != nil {
				return nil, err
			}
		}
		if _, isAbsent := item.(absent); !isAbsent {
			changed = append(changed, item)
		}
	}
	return changed, nil
}
