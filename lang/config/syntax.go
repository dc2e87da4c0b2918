package config

import (
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// parameterMention finds the uses in expressions that are never compiled, because they
// are faulty or their block has no instance in this environment.
var parameterMention = regexp.MustCompile(`\bparam\.(\w+)`)

// prepare visits every expression of a top-level block once, for what does not need
// values, and adjusts the two operators whose meaning weir changes.
func (f *projectFiles) prepare(written *hclsyntax.Block, in *body) {
	// A parameter's own validation does not count as a use of it.
	countsAsUse := written.Type != parameterBlock
	f.add(hclsyntax.VisitAll(written, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.ObjectConsExpr:
			f.objectKeys(node, nil)
		case *hclsyntax.BinaryOpExpr:
			if guarded := secretProofOperators[node.Op]; guarded != nil {
				node.Op = guarded
			}
		case *hclsyntax.SplatExpr:
			node.Source = splatSource{&hclsyntax.ParenthesesExpr{Expression: node.Source, SrcRange: node.Source.Range()}}
		case *hclsyntax.ScopeTraversalExpr:
			if countsAsUse && node.Traversal.RootName() == paramScope {
				in.usedParameters[stepName(node.Traversal, 1)] = true
			}
		case *hclsyntax.LiteralValueExpr:
			if text, ok := textOf(node.Val); ok && countsAsUse {
				for _, mention := range parameterMention.FindAllStringSubmatch(text, -1) {
					in.usedParameters[mention[1]] = true
				}
			}
		}
		return nil
	})...)
}

// objectKeys returns the key of each item, or nil where it cannot be worked out, and
// reports those that repeat. HCL itself lets the last one win.
func (p *problems) objectKeys(object *hclsyntax.ObjectConsExpr, ctx *hcl.EvalContext) []*string {
	keys := make([]*string, len(object.Items))
	seen := make(map[string]bool, len(keys))
	for i, item := range object.Items {
		key, ok := evaluateText(item.KeyExpr, ctx)
		if !ok {
			continue
		}
		if seen[key] {
			p.errorf(item.KeyExpr.Range(), "Repeated key", "This object already has the key %q. Remove one of the two.", key)
		}
		keys[i], seen[key] = &key, true
	}
	return keys
}

// splatSource makes feed[*].success go over the instances of feed. To HCL they are one
// object, which a splat would wrap in a list.
type splatSource struct{ *hclsyntax.ParenthesesExpr }

func (s splatSource) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := s.Expression.Value(ctx)
	if !isObject(v) {
		return v, diags
	}
	for _, t := range v.Type().AttributeTypes() {
		if !holdsPorts(t) && t != cty.DynamicPseudoType {
			return v, diags
		}
	}
	return cty.TupleVal(v.AsValueSlice()), diags
}

// faultyArgument stands in for an argument whose fault has been reported.
func faultyArgument(at hcl.Range) *hclsyntax.Attribute {
	return &hclsyntax.Attribute{Expr: &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: at}, SrcRange: at, NameRange: at}
}

// stepName returns the attribute or key at a position of a traversal, or "".
func stepName(traversal hcl.Traversal, position int) string {
	if position >= len(traversal) {
		return ""
	}
	switch step := traversal[position].(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		name, _ := textOf(step.Key)
		return name
	}
	return ""
}

// textOf returns a known string, number or bool as text.
func textOf(v cty.Value) (string, bool) {
	v, err := convert.Convert(v, cty.String)
	if err != nil || !hasValue(v) {
		return "", false
	}
	return v.AsString(), true
}

// evaluateText looks at an expression whose faults are reported elsewhere.
func evaluateText(expr hcl.Expression, ctx *hcl.EvalContext) (string, bool) {
	v, diags := expr.Value(ctx)
	if diags.HasErrors() {
		return "", false
	}
	return textOf(v)
}

func hasValue(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }

func isObject(v cty.Value) bool { return hasValue(v) && v.Type().IsObjectType() }

func isMapping(v cty.Value) bool { return isObject(v) || hasValue(v) && v.Type().IsMapType() }

func isSequence(v cty.Value) bool { return hasValue(v) && v.CanIterateElements() && !isMapping(v) }
