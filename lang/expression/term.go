package expression

import (
	"reflect"

	"github.com/expr-lang/expr/ast"
)

// term is a checked and lowered part of an expression.
type term struct {
	written ast.Node // as the user wrote it, for messages
	node    ast.Node // what expr compiles
	types   types

	constant bool
	value    any // of a constant

	neverNil  bool
	mixed     bool     // each of types comes from a branch of its own, so each must fit
	optional  bool     // it follows a ?., so a member of nil is nil
	attribute *string  // it is this attribute, which can be read without boxing it
	field     *string  // the same for a field, if that holds text
	open      ast.Node // it is a concatenation, and this is node without the last step
}

func constantTerm(v any) term {
	return term{node: opaque(&ast.ConstantNode{Value: v}), types: typeOf(v), constant: true, value: v, neverNil: v != nil}
}

// unknownTerm stands in after an error, and causes no further one.
func unknownTerm() term { return term{node: opaque(&ast.NilNode{}), types: anyType} }

// opaque keeps expr from dereferencing a node's value, as it does for a node of pointer
// or unknown type. That is slow, and would turn a *value.Object into a struct.
func opaque(node ast.Node) ast.Node {
	node.SetType(reflect.TypeFor[uintptr]())
	return node
}

func envNode() ast.Node { return opaque(&ast.IdentifierNode{Value: "$env"}) }

func call1(function func(any) any, a ast.Node) ast.Node { return callNode(function, a) }

func call2(function func(any, any) any, a, b ast.Node) ast.Node { return callNode(function, a, b) }

func callNode(function any, arguments ...ast.Node) ast.Node {
	callee := &ast.ConstantNode{Value: function}
	callee.SetType(reflect.TypeOf(function))
	return opaque(&ast.CallNode{Callee: callee, Arguments: arguments})
}

// apply1 lowers a pure function of one operand.
func (c *compilation) apply1(result types, function func(any) any, a term) term {
	if a.constant {
		return c.fold(a.written, result, func() any { return function(a.value) })
	}
	return term{node: call1(function, a.node), types: result}
}

// apply2 lowers a pure function of two operands.
func (c *compilation) apply2(at ast.Node, result types, function func(any, any) any, a, b term) term {
	if a.constant && b.constant {
		return c.fold(at, result, func() any { return function(a.value, b.value) })
	}
	return term{node: call2(function, a.node, b.node), types: result}
}

// fold computes a constant. A failure is a problem, unless a constant condition guards it.
func (c *compilation) fold(at ast.Node, result types, compute func() any) (folded term) {
	defer func() {
		switch stopped := recover().(type) {
		case nil:
		case *failure:
			c.alwaysFails(at, stopped)
			folded = unknownTerm()
			folded.types = result
		default:
			panic(stopped)
		}
	}()
	c.env.spend(0)
	return constantTerm(compute())
}

func (c *compilation) alwaysFails(at ast.Node, err error) {
	if c.unreachable == 0 && !c.full() {
		c.errorf(spanOf(at), "Invalid value", "%s.", err)
	}
}
