package script

import (
	"fmt"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/processors/internal/rows"
)

// exact is a decimal or a date, which Starlark lacks. It computes as in an expression.
type exact struct{ v any }

func (e exact) String() string { return fmt.Sprint(e.v) }
func (e exact) Type() string   { return value.TypeOf(e.v).String() }
func (exact) Freeze()          {}

func (e exact) Truth() starlark.Bool {
	isZero, _ := value.Equal(e.v, 0) // a date is not
	return starlark.Bool(!isZero)
}

func (e exact) Hash() (uint32, error) {
	if decimal, ok := e.v.(value.Decimal); ok {
		e.v = decimal.Reduced()
	}
	return starlark.String(e.String()).Hash()
}

func (e exact) Cmp(other starlark.Value, _ int) (int, error) {
	return value.Compare(e.v, other.(exact).v)
}

// MarshalJSON is for json.encode.
func (e exact) MarshalJSON() ([]byte, error) { return value.AppendJSON(nil, e.v) }

func (e exact) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	var compute func(a, b any) (any, error)
	switch op {
	case syntax.PLUS:
		compute = value.Add
	case syntax.MINUS:
		compute = value.Subtract
	case syntax.STAR:
		compute = value.Multiply
	case syntax.SLASH:
		compute = value.Divide
	default:
		return nil, nil
	}
	a := e.v
	b, err := new(converter).fromStarlark(other, nil, 0)
	if _, isFloat := b.(float64); isFloat && err == nil { // 1.19 is meant as it is written
		b, err = rows.Convert(b, value.TypeDecimal)
	}
	if err != nil {
		return nil, err
	}
	if side == starlark.Right {
		a, b = b, a
	}
	result, err := compute(a, b)
	if _, isDecimal := result.(value.Decimal); isDecimal {
		return exact{result}, err
	}
	return toStarlark(result), err
}

// maker returns the built-in that makes an exact value of a type.
func maker(t value.Type) *starlark.Builtin {
	return starlark.NewBuiltin(t.String(), func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		var given starlark.Value
		if err := starlark.UnpackPositionalArgs(b.Name(), args, named, 1, &given); err != nil {
			return nil, err
		}
		v, err := new(converter).fromStarlark(given, nil, 0)
		if instant, ok := v.(time.Time); ok {
			v = value.DateOf(instant)
		}
		if err == nil {
			v, err = rows.Convert(v, t)
		}
		if v == nil {
			return starlark.None, err
		}
		return exact{v}, err
	})
}
