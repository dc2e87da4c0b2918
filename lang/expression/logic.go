package expression

import (
	"github.com/expr-lang/expr/ast"

	"github.com/weir/weir/lang/value"
)

func (c *compilation) condition(written ast.Node) term {
	return c.require(c.lower(written), boolType, false)
}

// branch lowers what a constant condition may have ruled out, as in
// param.n != 0 && 10 / param.n > 1. Its names and types are checked all the same.
func (c *compilation) branch(ruledOut bool, lower func(ast.Node) term, written ast.Node) term {
	if ruledOut {
		c.unreachable++
		defer func() { c.unreachable-- }()
	}
	return lower(written)
}

// shortCircuit lowers && and ||. decisive is the left value that makes the right one moot.
func (c *compilation) shortCircuit(n *ast.BinaryNode, decisive bool) term {
	left := c.condition(n.Left)
	decided := left.constant && left.value == decisive
	right := c.branch(decided, c.condition, n.Right)
	switch {
	case decided:
		return left
	case left.constant:
		return right
	}
	return term{node: opaque(&ast.BinaryNode{Operator: n.Operator, Left: left.node, Right: right.node}), types: boolType, neverNil: true}
}

func (c *compilation) coalesce(n *ast.BinaryNode) term {
	left := c.lower(n.Left)
	right := c.branch(left.constant && left.neverNil, c.lower, n.Right)
	switch {
	case left.constant && left.neverNil:
		return left
	case left.constant:
		return right
	}
	t := either(&left, &right)
	t.node, t.neverNil = opaque(&ast.BinaryNode{Operator: "??", Left: left.node, Right: right.node}), right.neverNil
	return t
}

func (c *compilation) conditional(n *ast.ConditionalNode) term {
	if n.Cond == n.Exp1 {
		return c.errorf(spanOf(n.Exp2), "Invalid expression", "Write ?? to give nil a default, or both branches of ? and :.")
	}
	condition := c.condition(n.Cond)
	then := c.branch(condition.value == false, c.lower, n.Exp1)
	otherwise := c.branch(condition.value == true, c.lower, n.Exp2)
	switch condition.value {
	case true:
		return then
	case false:
		return otherwise
	}
	t := either(&then, &otherwise)
	t.node = opaque(&ast.ConditionalNode{Cond: condition.node, Exp1: then.node, Exp2: otherwise.node})
	t.neverNil = then.neverNil && otherwise.neverNil
	return t
}

// either gives the types of a choice. A constant number takes the other side's type
// where it loses nothing, so that record.price ?? 0 has one type.
func either(a, b *term) term {
	widen(a, b.types)
	widen(b, a.types)
	known := func(t *term) bool { return t.mixed || t.types.single() != value.Any || t.types.only(numberType) }
	return term{types: a.types | b.types, mixed: known(a) && known(b)}
}

func widen(t *term, to types) {
	written := t.written
	if f, ok := value.FaithfulFloat(t.value); ok && to == floatType {
		*t = constantTerm(f)
	} else if n, ok := t.value.(int); ok && to == decimalType {
		*t = constantTerm(decimalOf(n))
	}
	t.written = written
}
