package component

import (
	"fmt"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

// The limits on attributes. A source must keep what it takes from outside within them.
const (
	// MaxAttributeBytes bounds one value.
	MaxAttributeBytes = 256 << 10
	// MaxAttributesBytes bounds all the names and values of a FlowFile.
	MaxAttributesBytes = 1 << 20
)

var errAttributesTooLarge = fmt.Errorf("the attributes would take more than %d MiB, the limit for a FlowFile; keep large values in its content",
	MaxAttributesBytes>>20)

// Expressions is a property that maps names to expressions.
type Expressions = schema.Map[*expression.Expr]

// SetAttributes returns attrs with each name set to its expression's result as text.
// A result of nil leaves the attribute unset.
func SetAttributes(attrs Attrs, set Expressions, env *expression.Env) (Attrs, error) {
	for _, entry := range set {
		result, err := entry.Value.Eval(env)
		if err == nil && result == nil {
			attrs = attrs.Without(entry.Key)
			continue
		}
		var text string
		if err == nil {
			text, err = value.Text(result)
		}
		if len(text) > MaxAttributeBytes {
			err = fmt.Errorf("the value has %d bytes, and the limit is %d KiB; keep large values in the content", len(text), MaxAttributeBytes>>10)
		}
		if err != nil {
			return attrs, fmt.Errorf("attribute %s: %w", entry.Key, err)
		}
		attrs = attrs.With(entry.Key, text)
	}
	if len(set) > 0 && attrs.Exceeds(MaxAttributesBytes) {
		return attrs, errAttributesTooLarge
	}
	return attrs, nil
}

// ExpressionsOf lists a property's expressions.
func ExpressionsOf(property Expressions) []*expression.Expr {
	all := make([]*expression.Expr, len(property))
	for i, entry := range property {
		all[i] = entry.Value
	}
	return all
}
