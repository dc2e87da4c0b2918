package expression

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/expr-lang/expr/ast"

	"github.com/weir/weir/lang/value"
)

// operator is a binary operator on values.
type operator struct {
	apply    func(a, b any) (any, error)
	mismatch string // a format that takes the two operands
	takesNil bool
	results  [len(samples)][len(samples)]types
}

const cannotCompare = "cannot compare %s with %s"

var operators = sync.OnceValue(func() map[string]*operator {
	power := &operator{apply: value.Power, mismatch: "cannot raise %s to %s"}
	all := map[string]*operator{
		"+":  {apply: value.Add, mismatch: "cannot add %s and %s"},
		"-":  {apply: value.Subtract, mismatch: "cannot subtract %[2]s from %[1]s"},
		"*":  {apply: value.Multiply, mismatch: "cannot multiply %s by %s"},
		"/":  {apply: value.Divide, mismatch: "cannot divide %s by %s"},
		"%":  {apply: value.Remainder, mismatch: "cannot divide %s by %s"},
		"**": power,
		"^":  power,
		"<":  ordering(true, false, false),
		"<=": ordering(true, true, false),
		">":  ordering(false, false, true),
		">=": ordering(false, true, true),
		"==": equality(true),
		"!=": equality(false),
		"in": {apply: isIn, mismatch: "cannot look for %s in %s", takesNil: true},
	}
	for _, o := range all {
		for a := range anyType.each {
			for b := range anyType.each {
				if result, err := o.apply(samples[a], samples[b]); err == nil {
					o.results[a][b] = typeOf(result)
				}
			}
		}
	}
	return all
})

// operatorFunctions are the operators that are functions in another notation.
var operatorFunctions = map[string]string{
	"matches": "regex_match", "startsWith": "starts_with", "endsWith": "ends_with", "..": "range",
}

func ordering(less, equal, greater bool) *operator {
	answers := [3]any{less, equal, greater}
	return &operator{mismatch: cannotCompare, apply: func(a, b any) (any, error) {
		order, err := value.Compare(a, b)
		return answers[order+1], err
	}}
}

func equality(want bool) *operator {
	return &operator{mismatch: cannotCompare, takesNil: true, apply: func(a, b any) (any, error) {
		same, err := value.Equal(a, b)
		return same == want, err
	}}
}

// isIn looks for a key in an object or an item in a list. Items that cannot be compared
// with it are an error unless another one matches.
func isIn(item, container any) (any, error) {
	switch container := container.(type) {
	case *value.Object:
		if key, ok := item.(string); ok || item == nil {
			return ok && slices.Contains(container.Keys, key), nil
		}
	case []any:
		doubt := -1
		for i, candidate := range container {
			if same, err := value.Equal(item, candidate); same {
				return true, nil
			} else if err != nil {
				doubt = i
			}
		}
		if doubt >= 0 {
			return nil, fmt.Errorf(cannotCompare, describe(item), describe(container[doubt]))
		}
		return false, nil
	}
	return nil, value.ErrMismatch
}

func (c *compilation) unary(n *ast.UnaryNode) term {
	if n.Operator == "!" || n.Operator == "not" {
		operand := c.condition(n.Node)
		if operand.constant {
			return constantTerm(operand.value == false)
		}
		return term{node: opaque(&ast.UnaryNode{Operator: "!", Node: operand.node}), types: boolType, neverNil: true}
	}
	operand := c.require(c.lower(n.Node), numberType|durationType, false)
	if n.Operator == "+" {
		return operand
	}
	return c.apply1(operand.types, func(v any) any {
		negated, err := value.Negate(v)
		return must(n, negated, err)
	}, operand)
}

func (c *compilation) binary(n *ast.BinaryNode) term {
	switch n.Operator {
	case "&&", "and":
		return c.shortCircuit(n, false)
	case "||", "or":
		return c.shortCircuit(n, true)
	case "??":
		return c.coalesce(n)
	}
	left, right := c.lower(n.Left), c.lower(n.Right)
	if n.Operator == "contains" {
		return c.invoke(n, containsOperator(), []term{left, right})
	}
	if name, ok := operatorFunctions[n.Operator]; ok {
		return c.invoke(n, library()[name], []term{left, right})
	}
	o := operators()[n.Operator]
	result, ok := c.resultOf(n, o, left, right)
	if !ok {
		return unknownTerm()
	}
	t := c.operation(n, o, result, c.meter(left), c.meter(right))
	t.neverNil = true
	return t
}

func (c *compilation) operation(n *ast.BinaryNode, o *operator, result types, left, right term) term {
	text, isText := right.value.(string)
	switch {
	case n.Operator == "+" && result == stringType && c.metered == 0 && (!left.constant || !right.constant):
		return concatenation(n, left, right)
	case left.attribute != nil && isText && (n.Operator == "==" || n.Operator == "!="):
		name, want := *left.attribute, n.Operator == "=="
		return c.read(boolType, func(env any) any {
			found, ok := flowFileIn(env).Attribute(name)
			return (ok && found == text) == want
		})
	case left.field != nil && isText && (n.Operator == "==" || n.Operator == "!="):
		name, want := *left.field, n.Operator == "=="
		return c.read(boolType, func(env any) any {
			if found, ok := recordIn(env).Text(name); ok {
				return (string(found) == text) == want
			}
			return o.run(n, readField(left.written, env, name), right.value)
		})
	case right.constant && !left.constant && c.metered == 0:
		// One push fewer, and a float meets a number that is a float already.
		asWritten, b := right.value, right.value
		if f, ok := value.FaithfulFloat(b); ok && left.types == floatType {
			b = f
		}
		return term{types: result, node: call1(func(a any) any {
			v, err := o.apply(a, b)
			if err != nil {
				panic(o.explain(n, a, asWritten, err))
			}
			return v
		}, left.node)}
	}
	return c.apply2(n, result, func(a, b any) any { return o.run(n, a, b) }, left, right)
}

func (o *operator) run(n *ast.BinaryNode, a, b any) any {
	v, err := o.apply(a, b)
	if err != nil {
		panic(o.explain(n, a, b, err))
	}
	return v
}

func (o *operator) explain(n *ast.BinaryNode, a, b any, err error) *failure {
	switch {
	case !errors.Is(err, value.ErrMismatch):
	case a == nil && !o.takesNil:
		err = missing(n.Left)
	case b == nil:
		err = missing(n.Right)
	default:
		err = fmt.Errorf(o.mismatch, describe(a), describe(b))
	}
	return &failure{n, err}
}

// resultOf returns the types that an operator can give, or reports that it can give none.
func (c *compilation) resultOf(n *ast.BinaryNode, o *operator, left, right term) (types, bool) {
	if items, ok := right.value.([]any); ok && n.Operator == "in" {
		o, right.types = operators()["=="], 0
		for _, item := range items {
			right.types |= typeOf(item)
		}
	}
	// Nil says nothing of what a value might have been; whether it fits is seen on running.
	orAny := func(t types) types {
		if t == 0 {
			return anyType
		}
		return t
	}
	var result, leftFits, rightFits types
	for a := range orAny(left.types).each {
		for b := range orAny(right.types).each {
			if r := o.results[a][b]; r != 0 {
				result, leftFits, rightFits = result|r, leftFits|declared(a), rightFits|declared(b)
			}
		}
	}
	switch {
	case result == 0:
	case left.mixed && left.types&^leftFits != 0:
		left.types &^= leftFits
	case right.mixed && right.types&^rightFits != 0:
		right.types &^= rightFits
	default:
		return result, true
	}
	if !c.full() {
		c.errorf(spanOf(n), "Mismatched types", "%s: %s.%s", label(n),
			fmt.Sprintf(o.mismatch, left.types, right.types), sentence(mismatchHint(n, left, right)))
	}
	return 0, false
}

func mismatchHint(n *ast.BinaryNode, left, right term) string {
	if n.Operator == "in" && right.types == stringType && left.types == stringType {
		return "to search text, write " + label(n.Right) + " contains " + label(n.Left)
	}
	text, other := left, right
	if right.types == stringType && left.types != stringType || right.types == dateType && left.types == timestampType {
		text, other = right, left
	}
	switch {
	case text.types == stringType && other.types == stringType:
		return conversionHint(text.written, stringType, numberType)
	case text.types == stringType && text.constant && n.Operator == "+":
		return conversionHint(other.written, other.types, stringType)
	case text.types == stringType && text.constant && other.types.only(numberType):
		return "write the number without quotes"
	case text.types.only(dateType|timestampType) && other.types.only(numberType):
		return "write a duration, such as duration('1h')"
	}
	return conversionHint(text.written, text.types, other.types)
}
