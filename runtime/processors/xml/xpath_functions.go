package xml

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/lang/suggest"
)

type function struct {
	least, most int
	// takesNodes says that its first argument must be nodes.
	takesNodes bool
	call       func(f focus, arguments []any) any
}

// functions is XPath 1.0's library without id and lang, and four of later versions.
// Where one argument may be left out, it is the node in focus.
func functions() map[string]function {
	ofText := func(call func(string) any) function {
		return function{0, 1, false, func(f focus, a []any) any { return call(f.text(a[0])) }}
	}
	ofTexts := func(call func(a, b string) any) function {
		return function{2, 2, false, func(f focus, a []any) any { return call(f.text(a[0]), f.text(a[1])) }}
	}
	ofNumber := func(call func(float64) float64) function {
		return function{1, 1, false, func(f focus, a []any) any { return call(f.number(a[0])) }}
	}
	ofNode := func(call func(*node) string) function {
		return function{0, 1, true, func(_ focus, a []any) any {
			if nodes := a[0].([]*node); len(nodes) > 0 {
				return call(nodes[0])
			}
			return ""
		}}
	}
	return map[string]function{
		"last":          {call: func(f focus, _ []any) any { return float64(f.size) }},
		"position":      {call: func(f focus, _ []any) any { return float64(f.position) }},
		"count":         {1, 1, true, func(_ focus, a []any) any { return float64(len(a[0].([]*node))) }},
		"local-name":    ofNode(func(n *node) string { return n.name.Local }),
		"name":          ofNode(func(n *node) string { return qualified(n.name) }),
		"namespace-uri": ofNode((*node).namespace),

		"string":        ofText(func(s string) any { return s }),
		"string-length": ofText(func(s string) any { return float64(utf8.RuneCountInString(s)) }),
		"lower-case":    ofText(func(s string) any { return strings.ToLower(s) }),
		"upper-case":    ofText(func(s string) any { return strings.ToUpper(s) }),
		"normalize-space": ofText(func(s string) any {
			return strings.Join(strings.FieldsFunc(s, func(c rune) bool { return strings.ContainsRune(spaces, c) }), " ")
		}),
		"starts-with":      ofTexts(func(a, b string) any { return strings.HasPrefix(a, b) }),
		"ends-with":        ofTexts(func(a, b string) any { return strings.HasSuffix(a, b) }),
		"contains":         ofTexts(func(a, b string) any { return strings.Contains(a, b) }),
		"substring-before": ofTexts(func(a, b string) any { return a[:max(strings.Index(a, b), 0)] }),
		"substring-after":  ofTexts(func(a, b string) any { _, after, _ := strings.Cut(a, b); return after }),
		"substring":        {2, 3, false, substring},
		"translate":        {3, 3, false, translate},
		"concat":           {2, math.MaxInt, false, func(f focus, a []any) any { return strings.Join(mapped(a, f.text), "") }},
		"string-join": {2, 2, true, func(f focus, a []any) any {
			return strings.Join(mapped(a[0].([]*node), f.textOf), f.text(a[1]))
		}},

		"boolean": {1, 1, false, func(_ focus, a []any) any { return truth(a[0]) }},
		"not":     {1, 1, false, func(_ focus, a []any) any { return !truth(a[0]) }},
		"true":    {call: func(focus, []any) any { return true }},
		"false":   {call: func(focus, []any) any { return false }},

		"number":  {0, 1, false, func(f focus, a []any) any { return f.number(a[0]) }},
		"sum":     {1, 1, true, sum},
		"floor":   ofNumber(math.Floor),
		"ceiling": ofNumber(math.Ceil),
		"round":   ofNumber(round),
	}
}

func (p *parser) call() term {
	name, all := p.take(p.peek(0)), functions()
	called, known := all[name]
	if !known {
		p.refuse("there is no function %s%s", name,
			strings.TrimSuffix(strings.Replace(suggest.Hint(name, slices.Sorted(maps.Keys(all))), " Did", "; did", 1), "."))
	}
	var arguments []term
	for p.expect("("); p.take(")") == ""; arguments = append(arguments, p.binary(0)) {
		if len(arguments) > 0 {
			p.expect(",")
		}
	}
	if len(arguments) < called.least || len(arguments) > called.most {
		p.refuse("%s does not take %d arguments", name, len(arguments))
	} else if len(arguments) == 0 && called.most == 1 {
		arguments = []term{{isNodes: true, eval: func(f focus) any { return []*node{f.node} }}}
	}
	if called.takesNodes {
		p.nodes(arguments[0])
	}
	return term{eval: func(f focus) any {
		return called.call(f, mapped(arguments, func(argument term) any { return argument.eval(f) }))
	}}
}

func mapped[A, B any](items []A, change func(A) B) []B {
	changed := make([]B, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func round(number float64) float64 { return math.Floor(number + 0.5) }

func sum(f focus, arguments []any) any {
	total := 0.0
	for _, n := range arguments[0].([]*node) {
		total += numberIn(f.textOf(n))
	}
	return total
}

func substring(f focus, arguments []any) any {
	start, end, position := round(f.number(arguments[1])), math.Inf(1), 0.0
	if len(arguments) == 3 {
		end = start + round(f.number(arguments[2]))
	}
	return strings.Map(func(c rune) rune {
		if position++; position >= start && position < end {
			return c
		}
		return -1
	}, f.text(arguments[0]))
}

func translate(f focus, arguments []any) any {
	from, to := []rune(f.text(arguments[1])), []rune(f.text(arguments[2]))
	return strings.Map(func(c rune) rune {
		f.spend(len(from) / 64)
		if i := slices.Index(from, c); i >= len(to) {
			return -1
		} else if i >= 0 {
			return to[i]
		}
		return c
	}, f.text(arguments[0]))
}
