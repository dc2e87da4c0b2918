package xml

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/lang/value"
)

// XPath 1.0 is compiled to closures here. The library for it, antchfx/xpath, gives wrong
// nodes for paths such as //a[@k][1], and takes quadratic time over last() and position().

// term is a compiled expression. It gives []*node in the document's order, a string, a float64 or a bool.
type term struct {
	eval    func(focus) any
	isNodes bool
	// position is the value of a literal such as 2, at which a step can stop looking.
	position int
}

// focus is where an expression is evaluated.
type focus struct {
	*evaluation
	node           *node
	position, size int
}

// evaluation is one run of a path.
type evaluation struct {
	root *node
	// visits is how many more nodes may be looked at.
	visits int64
}

// fault is how the parser and an evaluation give up, since both are deeply recursive.
type fault struct{ error }

func catch(err *error) {
	if cause := recover(); cause != nil {
		f, ok := cause.(fault)
		if !ok {
			panic(cause)
		}
		*err = f.error
	}
}

func (e *evaluation) spend(visits int) {
	if e.visits -= int64(visits); e.visits < 0 {
		panic(fault{errors.New("it goes through the document too many times; use split_xml first")})
	}
}

type parser struct {
	tokens     []string
	namespaces map[string]string
}

func compileXPath(source string, namespaces map[string]string) (t term, err error) {
	defer catch(&err)
	const name = `[\pL_][\pL\pM\pN_.-]*`
	token := regexp.MustCompile(`'[^']*'|"[^"]*"|\d+(\.\d*)?|\.\d+|\.\.|::|//|[!<>]=|` + name + `(:(` + name + `|\*))?|\S`)
	p := parser{token.FindAllString(source, -1), namespaces}
	if t = p.binary(0); len(p.tokens) > 0 {
		p.unexpected()
	}
	return t, nil
}

func (p *parser) refuse(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

func (p *parser) unexpected() {
	if len(p.tokens) == 0 {
		p.refuse("it ends too early")
	}
	p.refuse("%s does not belong where it is", value.Excerpt(p.tokens[0]))
}

func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return ""
}

// take returns the next token if it is one of those wanted.
func (p *parser) take(wanted ...string) (token string) {
	if slices.Contains(wanted, p.peek(0)) && len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *parser) expect(token string) {
	if p.take(token) == "" {
		p.unexpected()
	}
}

// operators is from the loosest to the tightest.
var operators = [][]string{{"or"}, {"and"}, {"=", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "div", "mod"}}

func (p *parser) binary(level int) term {
	if level == len(operators) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for {
		operator := p.take(operators[level]...)
		if operator == "" {
			return left
		}
		left = term{eval: operation(operator, left.eval, p.binary(level+1).eval)}
	}
}

func operation(operator string, left, right func(focus) any) func(focus) any {
	arithmetic := map[string]func(a, b float64) float64{
		"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
		"*": func(a, b float64) float64 { return a * b }, "div": func(a, b float64) float64 { return a / b }, "mod": math.Mod,
	}[operator]
	switch {
	case operator == "or":
		return func(f focus) any { return truth(left(f)) || truth(right(f)) }
	case operator == "and":
		return func(f focus) any { return truth(left(f)) && truth(right(f)) }
	case arithmetic != nil:
		return func(f focus) any { return arithmetic(f.number(left(f)), f.number(right(f))) }
	}
	return func(f focus) any { return f.compare(operator, left(f), right(f)) }
}

func (p *parser) unary() term {
	if p.take("-") != "" {
		operand := p.unary()
		return term{eval: func(f focus) any { return -f.number(operand.eval(f)) }}
	}
	union := p.path()
	for p.take("|") != "" {
		left, right := p.nodes(union), p.nodes(p.path())
		union = term{isNodes: true, eval: func(f focus) any { return inOrder(slices.Concat(left(f), right(f))) }}
	}
	return union
}

func (p *parser) nodes(t term) func(focus) []*node {
	if !t.isNodes {
		p.refuse("it has a text, number or bool where nodes are needed")
	}
	return func(f focus) []*node { return t.eval(f).([]*node) }
}

func (p *parser) path() term {
	start := term{isNodes: true, eval: func(f focus) any { return []*node{f.node} }}
	var steps []step
	switch next := p.peek(0); {
	case next == "/" || next == "//":
		start.eval = func(f focus) any { return []*node{f.root} }
		if next == "/" && !startsStep(p.peek(1)) {
			p.take("/")
			return start
		}
	case startsStep(next) && (p.peek(1) != "(" || isKindTest(next)):
		steps = append(steps, p.step())
	default:
		start = p.filtered()
	}
	for p.peek(0) == "/" || p.peek(0) == "//" {
		anyDepth := p.take("/", "//") == "//"
		next := p.step()
		if anyDepth && next.axis == "child" && len(next.predicates) == 0 {
			next.axis = "descendant"
		} else if anyDepth {
			steps = append(steps, step{axis: "descendant-or-self", test: anyNode})
		}
		steps = append(steps, next)
	}
	if len(steps) == 0 {
		return start
	}
	from := p.nodes(start)
	return term{isNodes: true, eval: func(f focus) any {
		nodes := from(f)
		for i := range steps {
			nodes = steps[i].from(f.evaluation, nodes)
		}
		return nodes
	}}
}

func (p *parser) filtered() term {
	primary := p.primary()
	predicates := p.predicates()
	if len(predicates) == 0 {
		return primary
	}
	from := p.nodes(primary)
	return term{isNodes: true, eval: func(f focus) any { return f.filter(from(f), predicates) }}
}

func (p *parser) predicates() (all []term) {
	for p.take("[") != "" {
		all = append(all, p.binary(0))
		p.expect("]")
	}
	return all
}

func (p *parser) primary() term {
	constant := func(v any) func(focus) any {
		p.take(p.peek(0))
		return func(focus) any { return v }
	}
	switch token := p.peek(0); {
	case p.take("(") != "":
		inner := p.binary(0)
		p.expect(")")
		return inner
	case len(token) > 1 && (token[0] == '\'' || token[0] == '"'):
		return term{eval: constant(token[1 : len(token)-1])}
	case !math.IsNaN(numberIn(token)):
		position, _ := strconv.Atoi(token)
		return term{eval: constant(numberIn(token)), position: position}
	case isName(token):
		return p.call()
	}
	p.unexpected()
	return term{}
}

// inOrder sorts nodes as the document has them, each once.
func inOrder(nodes []*node) []*node {
	slices.SortFunc(nodes, func(a, b *node) int { return a.order - b.order })
	return slices.Compact(nodes)
}

func truth(v any) bool {
	switch v := v.(type) {
	case []*node:
		return len(v) > 0
	case string:
		return v != ""
	case float64:
		return v != 0 && !math.IsNaN(v)
	}
	return v.(bool)
}

func (e *evaluation) text(v any) string {
	switch v := v.(type) {
	case []*node:
		if len(v) == 0 {
			return ""
		}
		return e.textOf(v[0])
	case float64:
		if math.IsInf(v, 0) {
			return strings.TrimPrefix(fmt.Sprint(v), "+") + "inity"
		}
		return strconv.FormatFloat(v+0, 'f', -1, 64) // adding zero drops the sign of -0
	case bool:
		return strconv.FormatBool(v)
	}
	return v.(string)
}

// textOf returns all the text inside a node.
func (e *evaluation) textOf(n *node) string {
	if only := n.firstChild; only != nil && only.next == nil && only.kind == textNode {
		n = only
	}
	text := n.value
	if n.firstChild != nil {
		var all strings.Builder
		descend(n, func(inner *node) bool {
			if e.spend(1); inner.kind == textNode {
				all.WriteString(inner.value)
			}
			return true
		})
		text = all.String()
	}
	e.spend(1 + len(text)/64)
	return text
}

func (e *evaluation) number(v any) float64 {
	switch v := v.(type) {
	case float64:
		return v
	case bool:
		if v {
			return 1
		}
		return 0
	}
	return numberIn(e.text(v))
}

const spaces = " \t\r\n"

// numberIn also takes an exponent, as later versions of XPath do.
func numberIn(text string) float64 {
	text = strings.Trim(text, spaces)
	if strings.Trim(text, "0123456789.-+eE") == "" {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number
		}
	}
	return math.NaN()
}

// compare holds for nodes if it does for the text of any of them.
func (e *evaluation) compare(operator string, a, b any) bool {
	_, aIsBool := a.(bool)
	_, bIsBool := b.(bool)
	if nodes, ok := a.([]*node); ok && bIsBool {
		a = len(nodes) > 0
	} else if ok {
		return slices.ContainsFunc(nodes, func(n *node) bool { return e.compare(operator, e.textOf(n), b) })
	}
	if nodes, ok := b.([]*node); ok && aIsBool {
		b = len(nodes) > 0
	} else if ok {
		return slices.ContainsFunc(nodes, func(n *node) bool { return e.compare(operator, a, e.textOf(n)) })
	}
	_, aIsText := a.(string)
	_, bIsText := b.(string)
	switch isEquality := operator == "=" || operator == "!="; {
	case isEquality && (aIsBool || bIsBool):
		return (truth(a) == truth(b)) == (operator == "=")
	case isEquality && aIsText && bIsText:
		return (a == b) == (operator == "=")
	}
	x, y := e.number(a), e.number(b)
	if operator == "!=" {
		return x != y
	}
	return operator[0] == '<' && x < y || operator[0] == '>' && x > y || strings.HasSuffix(operator, "=") && x == y
}
