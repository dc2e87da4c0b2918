package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/weir/weir/lang/value"
)

// maxProblems keeps a long, wholly wrong expression from burying the first errors.
const maxProblems = 20

// compilation turns one expression's source into an Expr.
type compilation struct {
	source   string
	scope    Scope
	offsets  []int // the byte at which each character starts, once one is asked for
	problems []Problem
	reads    reads
	env      Env // folds constants

	variables   []variable
	loops       []string // the names of the loops around the node, innermost last
	nodes       int
	metered     int  // how many loops and lets are around the node
	unreachable int  // how many constant conditions rule the node out
	varies      bool // something is read at run time
}

func (c *compilation) compile(want value.Type) *Expr {
	written := c.parse()
	if written == nil {
		return nil
	}
	result := c.lower(written)
	if want != value.Any {
		result = c.require(result, declared(want), want != value.TypeBool)
	}
	if hasError(c.problems) {
		return nil
	}
	e := &Expr{source: c.source, written: written, constant: result.value, result: result.types.single(), reads: c.reads}
	if result.constant {
		return e
	}
	program, err := compiler.Compile(&parser.Tree{Node: result.node}, &conf.Config{Optimize: true, ShortCircuit: true})
	if err == nil && !c.varies {
		e.constant, err = c.env.run(program)
		e.result, program = value.TypeOf(e.constant), nil
	}
	if err != nil {
		c.alwaysFails(written, err)
	}
	e.program = program
	return e
}

func (c *compilation) lower(written ast.Node) term {
	// The parser shares nodes, as in a < b < c, so its own count can be far too low.
	if c.nodes++; c.nodes > maxNodes {
		if c.nodes == maxNodes+1 {
			c.tooLarge()
		}
		t := unknownTerm()
		t.written = t.node
		return t
	}
	t := c.lowerNode(written)
	t.written = written
	return t
}

func (c *compilation) lowerNode(written ast.Node) term {
	switch n := written.(type) {
	case *ast.NilNode:
		return constantTerm(nil)
	case *ast.BoolNode:
		return constantTerm(n.Value)
	case *ast.IntegerNode:
		return constantTerm(n.Value)
	case *ast.FloatNode:
		return c.decimalLiteral(n)
	case *ast.StringNode:
		return constantTerm(n.Value)
	case *ast.BytesNode:
		return constantTerm(n.Value)
	case *ast.ArrayNode:
		return c.list(n, c.lowerAll(n.Nodes))
	case *ast.MapNode:
		return c.object(n)
	case *ast.IdentifierNode:
		return c.name(n)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.ChainNode:
		return c.lower(n.Node)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.PointerNode:
		return c.pointer(n)
	case *ast.CallNode:
		return c.call(n)
	case *ast.BuiltinNode:
		return c.builtin(n)
	}
	return c.errorf(spanOf(written), "Invalid expression", "A semicolon may only end a let; write one expression.")
}

func (c *compilation) lowerAll(written []ast.Node) []term {
	terms := make([]term, len(written))
	for i, n := range written {
		terms[i] = c.lower(n)
	}
	return terms
}

// decimalLiteral reads the digits again, because the parser has rounded them to a float.
func (c *compilation) decimalLiteral(n *ast.FloatNode) term {
	d, err := value.ParseDecimal(strings.ReplaceAll(c.textAt(n.Location()), "_", ""))
	if err != nil {
		return c.errorf(n.Location(), "Invalid number", "%s.", err)
	}
	return constantTerm(d)
}

// require makes sure that t has one of the wanted types: now if possible, else at run time.
func (c *compilation) require(t term, want types, orNil bool) term {
	if !c.fits(t, want) {
		return unknownTerm()
	}
	if t.types&^want == 0 && (orNil || t.neverNil) {
		return t
	}
	written := t.written
	checked := c.apply1(t.types&want, func(v any) any {
		if typeOf(v)&want == 0 && (v != nil || !orNil) {
			panic(&failure{cause: wrongValue(written, v, want)})
		}
		return v
	}, t)
	checked.written, checked.neverNil = written, !orNil
	return checked
}

// fits reports a problem if t cannot have one of the wanted types.
func (c *compilation) fits(t term, want types) bool {
	if t.types == 0 || t.types&want != 0 && (!t.mixed || t.types.only(want)) {
		return true
	}
	if c.nodes <= maxNodes {
		c.errorf(spanOf(t.written), "Wrong type", "%s is %s, but %s is needed.%s",
			label(t.written), t.types, want, sentence(conversionHint(t.written, t.types, want)))
	}
	return false
}

func (c *compilation) errorf(at file.Location, summary, format string, args ...any) term {
	c.report(at, Problem{Summary: summary, Detail: fmt.Sprintf(format, args...)})
	return unknownTerm()
}

func (c *compilation) report(at file.Location, p Problem) {
	p.Start, p.End = c.offset(at.From), c.offset(at.To)
	full := len(c.problems) >= maxProblems && (p.Warning || hasError(c.problems))
	if !full && !slices.Contains(c.problems, p) {
		c.problems = append(c.problems, p)
	}
}

// offset turns one of expr's positions, which count characters, into bytes.
func (c *compilation) offset(position int) int {
	if c.offsets == nil {
		c.offsets = make([]int, 0, len(c.source))
		for i := range c.source {
			c.offsets = append(c.offsets, i)
		}
	}
	if position >= len(c.offsets) {
		return len(c.source)
	}
	return c.offsets[max(position, 0)]
}

func (c *compilation) textAt(at file.Location) string {
	return c.source[c.offset(at.From):c.offset(at.To)]
}

// spanOf covers a node's tokens, but for brackets at its ends, of which the tree knows nothing.
func spanOf(written ast.Node) file.Location {
	var s span
	ast.Walk(&written, &s)
	return s.Location
}

type span struct{ file.Location }

func (s *span) Visit(node *ast.Node) {
	at := (*node).Location()
	if _, misplaced := (*node).(*ast.ConditionalNode); misplaced || at.To == 0 {
		return // its location is the token after it
	}
	if s.To == 0 {
		s.Location = at
	}
	s.From, s.To = min(s.From, at.From), max(s.To, at.To)
}
