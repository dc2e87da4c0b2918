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
		if err != nil {
			return attrs, fmt.Errorf("attribute %s: %w", entry.Key, err)
		}
		if attrs, err = SetAttribute(attrs, entry.Key, text); err != nil {
			return attrs, err
		}
	}
	if len(set) == 0 {
		return attrs, nil
	}
	return attrs, CheckAttributes(attrs)
}

// SetAttribute is With for a value that may be beyond MaxAttributeBytes.
func SetAttribute(attrs Attrs, name, text string) (Attrs, error) {
	if len(text) > MaxAttributeBytes {
		return attrs, fmt.Errorf("attribute %s: the value has %d bytes, and the limit is %d KiB; keep large values in the content",
			name, len(text), MaxAttributeBytes>>10)
	}
	return attrs.With(name, text), nil
}

// CheckAttributes refuses attributes that are beyond MaxAttributesBytes.
func CheckAttributes(attrs Attrs) error {
	if attrs.Exceeds(MaxAttributesBytes) {
		return errAttributesTooLarge
	}
	return nil
}

// ExpressionsOf lists a property's expressions.
func ExpressionsOf(property Expressions) []*expression.Expr {
	all := make([]*expression.Expr, len(property))
	for i, entry := range property {
		all[i] = entry.Value
	}
	return all
}

// ReplaceAttributes returns attributes that are exactly texts. It changes only what differs, so
// that the rest stays shared with other FlowFiles.
func ReplaceAttributes(attrs Attrs, texts map[string]string) (_ Attrs, err error) {
	before := attrs.Map()
	for name := range before {
		if _, stays := texts[name]; !stays {
			attrs = attrs.Without(name)
		}
	}
	for name, text := range texts {
		if old, had := before[name]; !had || old != text {
			if attrs, err = SetAttribute(attrs, name, text); err != nil {
				return attrs, err
			}
		}
	}
	return attrs, CheckAttributes(attrs)
}
