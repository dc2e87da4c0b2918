package script

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	starlarktime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"github.com/weir/weir/lang/value"
)

// A list may hold itself, or the same list many times over.
const (
	maxDepth  = 1000
	maxValues = 1 << 24
)

func toStarlark(v any) starlark.Value {
	switch v := v.(type) {
	case nil:
		return starlark.None
	case string:
		return starlark.String(v)
	case int:
		return starlark.MakeInt(v)
	case float64:
		return starlark.Float(v)
	case bool:
		return starlark.Bool(v)
	case []byte:
		return starlark.Bytes(v)
	case time.Time:
		return starlarktime.Time(v)
	case time.Duration:
		return starlarktime.Duration(v)
	case value.Decimal:
		return fromDecimal(v)
	case []any:
		items := make([]starlark.Value, len(v))
		for i, item := range v {
			items[i] = toStarlark(item)
		}
		return starlark.NewList(items)
	case *value.Object:
		dict := starlark.NewDict(len(v.Keys))
		for i, key := range v.Keys {
			_ = dict.SetKey(starlark.String(key), toStarlark(v.Values[i])) // a new dict takes any text
		}
		return dict
	}
	return exact{v}
}

// fromDecimal prefers Starlark's own numbers, since only those compare with its literals.
func fromDecimal(d value.Decimal) starlark.Value {
	text := d.String()
	if !strings.ContainsAny(text, ".eE") {
		whole, _ := new(big.Int).SetString(text, 10) // only digits are left
		return starlark.MakeBigInt(whole)
	}
	f, faithful := value.FaithfulFloat(d)
	if !faithful {
		f, _ = strconv.ParseFloat(text, 64) // what is out of range is not equal below
		faithful, _ = value.Equal(d, f)
	}
	if faithful {
		return starlark.Float(f)
	}
	return exact{d}
}

// converter turns one call's results into weir's values.
type converter struct{ values int }

// fromStarlark gives a number back its digits if it equals was, the value that stood in its place.
func (c *converter) fromStarlark(v starlark.Value, was any, depth int) (any, error) {
	if c.values++; depth > maxDepth || c.values > maxValues {
		return nil, errors.New("the value is too large or too deep, or holds itself")
	}
	switch v := v.(type) {
	case starlark.NoneType:
		return nil, nil
	case starlark.String:
		return string(v), nil
	case starlark.Bytes:
		return []byte(v), nil
	case starlark.Bool:
		return bool(v), nil
	case starlark.Int:
		if n, fits := v.Int64(); fits {
			return int(n), nil
		}
		return value.ParseDecimal(v.String())
	case starlark.Float:
		if decimal, ok := was.(value.Decimal); ok && fromDecimal(decimal) == v {
			return decimal, nil
		}
		return value.Finite(float64(v))
	case starlarktime.Time:
		return time.Time(v), nil
	case starlarktime.Duration:
		return time.Duration(v), nil
	case exact:
		return v.v, nil
	case *starlark.Dict:
		old, _ := was.(*value.Object)
		return c.objectOf(v, old, depth)
	case starlark.Sequence:
		old, _ := was.([]any)
		return c.listOf(v, old, depth)
	}
	return nil, fmt.Errorf("a %s cannot leave a script", v.Type())
}

func (c *converter) listOf(items starlark.Sequence, old []any, depth int) ([]any, error) {
	list := []any{}
	for item := range starlark.Elements(items) {
		var was any
		if len(list) < len(old) {
			was = old[len(list)]
		}
		converted, err := c.fromStarlark(item, was, depth+1)
		if err != nil {
			return nil, err
		}
		list = append(list, converted)
	}
	return list, nil
}

func (c *converter) objectOf(dict *starlark.Dict, old *value.Object, depth int) (*value.Object, error) {
	object := &value.Object{}
	var earlier map[string]any // made only once the keys are out of step
	for key, member := range dict.Entries() {
		name, ok := key.(starlark.String)
		if !ok {
			return nil, fmt.Errorf("the key of an object is a string, not a %s", key.Type())
		}
		var was any
		if at := len(object.Keys); old != nil && at < len(old.Keys) && old.Keys[at] == string(name) {
			was = old.Values[at]
		} else if old != nil {
			if earlier == nil {
				earlier = make(map[string]any, len(old.Keys))
				for i, key := range old.Keys {
					earlier[key] = old.Values[i]
				}
			}
			was = earlier[string(name)]
		}
		converted, err := c.fromStarlark(member, was, depth+1)
		if err != nil {
			return nil, err
		}
		object.Add(string(name), converted)
	}
	return object, nil
}
