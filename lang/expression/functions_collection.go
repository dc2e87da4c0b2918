package expression

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/lang/value"
)

func listFunctions() []function {
	return []function{
		{signature: "first(list: list): any", run: func(a arguments) (any, error) { return itemAt(a.list(0), 0), nil },
			doc: "The first item, or nil.", example: `first([1, 2]) → 1`},
		{signature: "last(list: list): any", run: func(a arguments) (any, error) { return itemAt(a.list(0), -1), nil },
			doc: "The last item, or nil.", example: `last([1, 2]) → 2`},
		{signature: "range(first: int, last: int): list", run: numbersBetween,
			doc: "The whole numbers from first to last. The same as `first..last`.", example: `range(1, 3) → [1,2,3]`},
		{signature: "concat(lists...: list): list", run: concat,
			doc: "The lists, one after another.", example: `concat([1], [2, 3]) → [1,2,3]`},
		{signature: "flatten(list: list): list", run: func(a arguments) (any, error) { return appendFlat([]any{}, a.list(0)), nil },
			doc: "The items of nested lists, at any depth.", example: `flatten([1, [2, [3]]]) → [1,2,3]`},
		{signature: "reverse(list: list): list", run: reverse,
			doc: "In the opposite order.", example: `reverse([1, 2]) → [2,1]`},
		{signature: "sort(list: list, order?: order): list", run: func(a arguments) (any, error) { return sortedBy(a, func(item any) any { return item }) },
			doc: "In the order of `<`.", example: `sort([10, 9.5], 'asc') → [9.5,10]`},
		{signature: "distinct(list: list): list", run: distinct,
			doc: "Without items that equal an earlier one.", example: `distinct([1, 1.0, '1']) → [1,"1"]`},
	}
}

func objectFunctions() []function {
	return []function{
		{signature: "keys(object: object): list", run: func(a arguments) (any, error) { return listOf(a.object(0).Keys), nil },
			doc: "The keys, in order.", example: `keys({b: 1, a: 2}) → ["b","a"]`},
		{signature: "values(object: object): list", run: func(a arguments) (any, error) { return append([]any{}, a.object(0).Values...), nil },
			doc: "The values, in order.", example: `values({b: 1, a: 2}) → [1,2]`},
		{signature: "merge(objects...: object): object", run: merge,
			doc: "All their keys. A later value wins, and a key keeps its first place.", example: `merge({a: 1, b: 2}, {a: 3}) → {"a":3,"b":2}`},
		{signature: "pick(object: object, keys...: string): object", run: keepKeys(true),
			doc: "With only those keys.", example: `pick({a: 1, b: 2}, 'b') → {"b":2}`},
		{signature: "omit(object: object, keys...: string): object", run: keepKeys(false),
			doc: "Without those keys.", example: `omit({a: 1, b: 2}, 'b') → {"a":1}`},
		{signature: "to_pairs(object: object): list", run: toPairs,
			doc: "A `[key, value]` for each key.", example: `to_pairs({a: 1}) → [["a",1]]`},
		{signature: "from_pairs(pairs: list): object", run: fromPairs,
			doc: "The reverse of `to_pairs`.", example: `from_pairs([['a', 1]]) → {"a":1}`},
		{signature: "to_json(value: any): string", run: toJSON,
			doc: "Compact JSON.", example: `to_json([1.50, nil]) → "[1.50,null]"`},
		{signature: "from_json(text: string): any", run: fromJSON, passesNil: true,
			doc: "Reads JSON, keeping key order and every digit. Nil gives nil.", example: `from_json('{"id": 9007199254740993}').id → 9007199254740993`},
	}
}

func numbersBetween(a arguments) (any, error) {
	first, last := a.int(0), a.int(1)
	if last < first {
		return []any{}, nil
	}
	if last-first < 0 || a.env.afford(last-first, 2*valueCost) != nil {
		return nil, errTooCostly
	}
	numbers := make([]any, last-first+1)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers, nil
}

func concat(a arguments) (any, error) {
	all := []any{}
	for i := range a.values {
		all = append(all, a.list(i)...)
	}
	return all, nil
}

func appendFlat(flat, list []any) []any {
	for _, item := range list {
		if nested, ok := item.([]any); ok {
			flat = appendFlat(flat, nested)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

func reverse(a arguments) (any, error) {
	reversed := slices.Clone(a.list(0))
	slices.Reverse(reversed)
	return reversed, nil
}

// sortedBy sorts a copy of the first argument in the order that the second names.
func sortedBy(a arguments, key func(item any) any) (sorted []any, err error) {
	sign := 1
	if optional(a, 1, "asc") == "desc" {
		sign = -1
	}
	sorted = slices.Clone(a.list(0))
	slices.SortStableFunc(sorted, func(x, y any) (order int) {
		if err == nil {
			order, err = compare(key(x), key(y))
		}
		return sign * order
	})
	return sorted, err
}

func distinct(a arguments) (any, error) {
	kept, seen := []any{}, map[string]bool{}
	var identity []byte
	for _, item := range a.list(0) {
		if identity = appendIdentity(identity[:0], item); !seen[string(identity)] {
			kept, seen[string(identity)] = append(kept, item), true
		}
	}
	return kept, nil
}

// appendIdentity writes the same bytes for values that are equal, and only for those.
func appendIdentity(dst []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return strconv.AppendQuote(dst, v)
	case time.Time:
		return fmt.Appendf(dst, "@%d.%d;", v.Unix(), v.Nanosecond())
	case []any:
		dst = append(dst, '[')
		for _, item := range v {
			dst = appendIdentity(dst, item)
		}
		return append(dst, ']')
	case *value.Object:
		byKey := map[string]any{}
		for i, key := range v.Keys {
			byKey[key] = v.Values[i]
		}
		dst = append(dst, '{')
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			dst = appendIdentity(strconv.AppendQuote(dst, key), byKey[key])
		}
		return append(dst, '}')
	}
	if d, err := value.AsDecimal(v); err == nil {
		return append(d.Reduced().Append(dst), ';')
	}
	return fmt.Appendf(dst, "%s %v;", value.TypeOf(v), v)
}

func merge(a arguments) (any, error) {
	merged, positions := &value.Object{}, map[string]int{}
	for i := range a.values {
		object := a.object(i)
		for j, key := range object.Keys {
			if position, ok := positions[key]; ok {
				merged.Values[position] = object.Values[j]
			} else {
				positions[key] = len(merged.Keys)
				merged.Add(key, object.Values[j])
			}
		}
	}
	return merged, nil
}

func keepKeys(named bool) func(arguments) (any, error) {
	return func(a arguments) (any, error) {
		object, kept := a.object(0), &value.Object{}
		for i, key := range object.Keys {
			if slices.Contains(a.values[1:], any(key)) == named {
				kept.Add(key, object.Values[i])
			}
		}
		return kept, nil
	}
}

func toPairs(a arguments) (any, error) {
	object := a.object(0)
	pairs := make([]any, len(object.Keys))
	for i, key := range object.Keys {
		pairs[i] = []any{key, object.Values[i]}
	}
	return pairs, nil
}

func fromPairs(a arguments) (any, error) {
	var keys, values []any
	for i, item := range a.list(0) {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return nil, fmt.Errorf("item %d is not a [key, value] pair", i)
		}
		keys, values = append(keys, pair[0]), append(values, pair[1])
	}
	return newObject(keys, values)
}

func toJSON(a arguments) (any, error) {
	text, err := value.AppendJSON(nil, a.values[0])
	return string(text), err
}

func fromJSON(a arguments) (any, error) {
	v, err := value.ParseJSON(a.text(0))
	if err != nil {
		return nil, fmt.Errorf("%s is not JSON: %s", value.Excerpt(a.text(0)), strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	return v, nil
}
