package jolt

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/weir/weir/lang/expression"
)

// function is a function of the modify operations. It gets at least one argument, and
// gives nothing if they do not suit it.
type function func(r *run, arguments []any) (any, bool)

func functionNames() []string { return slices.Sorted(maps.Keys(functions())) }

var functions = sync.OnceValue(func() map[string]function {
	toWhole := onNumbers(number.truncated)
	return map[string]function{
		"noop":      func(*run, []any) (any, bool) { return nil, false },
		"isPresent": func(_ *run, a []any) (any, bool) { return a[0], true },
		"notNull":   func(_ *run, a []any) (any, bool) { return a[0], a[0] != nil },
		"isNull":    func(_ *run, a []any) (any, bool) { return nil, a[0] == nil },
		"size":      size,

		"toLower":   onTexts(strings.ToLower),
		"toUpper":   onTexts(strings.ToUpper),
		"trim":      onTexts(func(s string) string { return strings.TrimFunc(s, func(c rune) bool { return c <= ' ' }) }),
		"concat":    concat,
		"join":      join,
		"split":     split,
		"substring": onList(substring),
		"leftPad":   pad(func(text, padding string) string { return padding + text }),
		"rightPad":  pad(func(text, padding string) string { return text + padding }),

		"min":            extreme(-1),
		"max":            extreme(1),
		"abs":            onNumbers(func(n number) number { return number(strings.TrimPrefix(string(n), "-")) }),
		"intSum":         onList(wholeSum),
		"longSum":        onList(wholeSum),
		"intSubtract":    subtract(true),
		"longSubtract":   subtract(true),
		"doubleSubtract": subtract(false),
		"divide":         onList(divide),
		"divideAndRound": withFirst(divideAndRound),
		"doubleSum":      onList(func(a []any) (any, bool) { sum, _ := floatSum(a); return double(sum), true }),
		"avg": onList(func(a []any) (any, bool) {
			sum, count := floatSum(a)
			return double(sum / float64(max(count, 1))), count > 0
		}),

		"toInteger": toWhole,
		"toLong":    toWhole,
		"toDouble":  onNumbers(func(n number) number { return double(n.float()) }),
		"toString":  onEach(func(v any) (any, bool) { return textOf(v), true }),
		"toBoolean": onEach(func(v any) (any, bool) {
			text := strings.ToLower(textOf(v))
			return text == "true", text == "true" || text == "false"
		}),

		"toList":       singleOrList(func(v any) (any, bool) { return listOf([]any{v}) }, listOf),
		"firstElement": onList(func(a []any) (any, bool) { return a[0], true }),
		"lastElement":  onList(func(a []any) (any, bool) { return a[len(a)-1], true }),
		"elementAt":    withFirst(elementAt),
		"sort":         singleOrList(func(v any) (any, bool) { return v, true }, sortValues),

		"squashNulls":            onWhole(func(_ *run, v any) any { return squashNulls(v, false) }),
		"recursivelySquashNulls": onWhole(func(_ *run, v any) any { return squashNulls(v, true) }),
		"squashDuplicates":       onWhole(squashDuplicates),
	}
})

func listOf(values []any) (any, bool) { return &array{elements: values}, true }

// spread takes the elements of a lone list for the arguments.
func spread(arguments []any) (values []any, isList bool) {
	if list, ok := arguments[0].(*array); ok && len(arguments) == 1 {
		return list.all(), true
	}
	return arguments, len(arguments) > 1
}

// singleOrList makes a function of one value, or of a list. Null and an empty list give nothing.
func singleOrList(single func(any) (any, bool), list func([]any) (any, bool)) function {
	return func(_ *run, arguments []any) (any, bool) {
		if values, isList := spread(arguments); isList && len(values) > 0 {
			return list(values)
		} else if !isList && arguments[0] != nil {
			return single(arguments[0])
		}
		return nil, false
	}
}

func onList(list func([]any) (any, bool)) function {
	return singleOrList(func(any) (any, bool) { return nil, false }, list)
}

func onEach(single func(any) (any, bool)) function {
	return singleOrList(single, func(values []any) (any, bool) { return mapped(values, single) })
}

// mapped leaves as they are the values for which single gives nothing.
func mapped(values []any, single func(any) (any, bool)) (any, bool) {
	results := slices.Clone(values)
	for i, v := range values {
		if result, ok := single(v); ok {
			results[i] = result
		}
	}
	return listOf(results)
}

func onTexts(change func(string) string) function {
	return onEach(func(v any) (any, bool) {
		text, ok := v.(string)
		return change(text), ok
	})
}

func onNumbers(change func(number) number) function {
	return onEach(func(v any) (any, bool) {
		if n, ok := numberOf(v); ok {
			return change(n), true
		}
		return nil, false
	})
}

// onWhole makes a function that takes a list as one value.
func onWhole(change func(*run, any) any) function {
	return func(r *run, arguments []any) (any, bool) {
		if values, _ := spread(arguments); len(values) == 0 || len(arguments) == 1 && arguments[0] == nil {
			return nil, false
		} else if len(arguments) > 1 {
			return change(r, &array{elements: arguments}), true
		}
		return change(r, arguments[0]), true
	}
}

// cutFirst parts an argument that says how from those that say with what.
func cutFirst(arguments []any) (first any, rest []any, isList bool) {
	if arguments, _ = spread(arguments); len(arguments) < 2 {
		return nil, nil, false
	}
	rest, isList = spread(arguments[1:])
	return arguments[0], rest, isList
}

func withFirst(list func(first any, rest []any) (any, bool)) function {
	return func(_ *run, arguments []any) (any, bool) {
		if first, rest, isList := cutFirst(arguments); isList {
			return list(first, rest)
		}
		return nil, false
	}
}

func size(_ *run, arguments []any) (any, bool) {
	values, isList := spread(arguments)
	count := len(values)
	if text, ok := arguments[0].(string); ok && !isList {
		count = utf8.RuneCountInString(text)
	} else if o, ok := arguments[0].(*object); ok && !isList {
		count = len(o.all())
	} else if !isList {
		return nil, false
	}
	return wholeNumber(int64(count)), true
}

func concat(r *run, arguments []any) (any, bool) {
	values, isList := spread(arguments)
	return r.joined(values, ""), isList && len(values) > 0
}

func join(r *run, arguments []any) (any, bool) {
	first, values, isList := cutFirst(arguments)
	separator, ok := first.(string)
	return r.joined(values, separator), ok && isList
}

// joined passes over null and "". As in Jolt, a separator stays before one that is last.
func (r *run) joined(values []any, separator string) string {
	var text strings.Builder
	for i, v := range values {
		if v != nil && v != "" {
			if text.WriteString(textOf(v)); i < len(values)-1 {
				r.spend(len(separator))
				text.WriteString(separator)
			}
		}
	}
	return text.String()
}

// split takes a regular expression, and drops empty texts at the end.
func split(r *run, arguments []any) (any, bool) {
	first, values, isList := cutFirst(arguments)
	pattern, ok := first.(string)
	if !ok {
		return nil, false
	}
	separator := r.separator
	if separator == nil {
		separator = compileSeparator(pattern)
	}
	single := func(v any) (any, bool) {
		text, ok := v.(string)
		parts := separator.Split(text, -1)
		for len(parts) > 0 && parts[len(parts)-1] == "" && text != "" {
			parts = parts[:len(parts)-1]
		}
		pieces := &array{}
		for _, part := range parts {
			pieces.elements = append(pieces.elements, part)
		}
		return pieces, ok
	}
	if isList {
		return mapped(values, single)
	}
	return single(values[0])
}

func compileSeparator(pattern string) *regexp.Regexp {
	compiled, err := expression.CompileRegex(pattern)
	if err != nil {
		refuse("split: %w", err)
	}
	return compiled
}

func substring(values []any) (any, bool) {
	if len(values) != 3 {
		return nil, false
	}
	text, _ := values[0].(string)
	start, startOK := smallWhole(values[1])
	end, endOK := smallWhole(values[2])
	characters := []rune(text)
	if !startOK || !endOK || start < 0 || start >= end || end > len(characters) {
		return nil, false
	}
	return string(characters[start:end]), true
}

func pad(add func(text, padding string) string) function {
	const widest = 500
	return withFirst(func(first any, rest []any) (any, bool) {
		text, isText := first.(string)
		if !isText || len(rest) < 2 {
			return nil, false
		}
		width, _ := smallWhole(rest[0])
		filler, _ := rest[1].(string)
		if width <= 0 || width > widest || utf8.RuneCountInString(filler) != 1 {
			return nil, false
		}
		return add(text, strings.Repeat(filler, max(width-utf8.RuneCountInString(text), 0))), true
	})
}

func elementAt(first any, values []any) (any, bool) {
	if i, ok := smallWhole(first); ok && i >= 0 && i < len(values) {
		return values[i], true
	}
	return nil, false
}

// sortValues takes values that are all texts, all bools, all whole numbers or all other numbers.
func sortValues(values []any) (any, bool) {
	sorted, alike := slices.Clone(values), true
	slices.SortStableFunc(sorted, func(a, b any) int {
		switch a := a.(type) {
		case number:
			if b, ok := b.(number); ok && a.isWhole() == b.isWhole() {
				return compareNumbers(a, b)
			}
		case string:
			if b, ok := b.(string); ok {
				return strings.Compare(a, b)
			}
		case bool:
			if b, ok := b.(bool); ok {
				return strings.Compare(textOf(a), textOf(b))
			}
		}
		alike = false
		return 0
	})
	return &array{elements: sorted}, alike
}

func squashNulls(v any, inside bool) any {
	isNull := func(child any) bool {
		if inside {
			squashNulls(child, true)
		}
		return child == nil
	}
	switch v := v.(type) {
	case *array:
		v.elements = slices.DeleteFunc(v.all(), isNull)
	case *object:
		v.removeIf(func(m member) bool { return isNull(m.value) })
	}
	return v
}

func squashDuplicates(r *run, v any) any {
	list, ok := v.(*array)
	if !ok {
		return v
	}
	seen := map[string]bool{}
	return &array{elements: slices.DeleteFunc(slices.Clone(list.all()), func(element any) bool {
		spelled := string(r.appendJSON(nil, normalised(r.copyOf(element))))
		repeated := seen[spelled]
		seen[spelled] = true
		return repeated
	})}
}

// normalised makes equal values alike: keys sorted, and doubles in one spelling.
func normalised(v any) any {
	switch v := v.(type) {
	case number:
		if !v.isWhole() {
			return double(v.float())
		}
	case *array:
		for i, element := range v.all() {
			v.elements[i] = normalised(element)
		}
	case *object:
		slices.SortFunc(v.all(), func(a, b member) int { return strings.Compare(a.key, b.key) })
		for i, m := range v.members {
			v.members[i].value = normalised(m.value)
		}
	}
	return v
}
