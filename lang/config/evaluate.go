package config

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/weir/weir/lang/suggest"
)

// evaluated is a value, and how it was written as far as that can be traced.
type evaluated struct {
	value  cty.Value
	layout *layout
}

var unknown = evaluated{value: cty.DynamicVal}

// evaluate reports an expression's faults, and returns unknown in place of a faulty value.
func (c *compiler) evaluate(expr hclsyntax.Expression, s *scope) evaluated {
	ctx := c.context(expr, s)
	v, diags := expr.Value(ctx)
	for _, d := range diags {
		explainMissingKey(d)
	}
	c.add(diags...)
	if diags.HasErrors() {
		v = knownPartsOf(expr, ctx)
	}
	if c.firstUnknown == nowhere && !v.IsWhollyKnown() {
		c.firstUnknown = expr.Range()
	}
	return evaluated{v, tracer{&c.problems, s, ctx, nil}.trace(expr)}
}

// knownPartsOf saves the sound items of a faulty list or object. What HCL returns beside
// an error can be half a value, such as a string without its faulty part.
func knownPartsOf(expr hclsyntax.Expression, ctx *hcl.EvalContext) cty.Value {
	if v, diags := expr.Value(ctx); !diags.HasErrors() {
		return v
	}
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		var items []cty.Value
		for _, item := range expr.Exprs {
			items = append(items, knownPartsOf(item, ctx))
		}
		return cty.TupleVal(items)
	case *hclsyntax.ObjectConsExpr:
		items := map[string]cty.Value{}
		for _, item := range expr.Items {
			key, ok := evaluateText(item.KeyExpr, ctx)
			if !ok {
				return cty.DynamicVal
			}
			items[key] = knownPartsOf(item.ValueExpr, ctx)
		}
		return cty.ObjectVal(items)
	}
	return cty.DynamicVal
}

// context holds just the names that an expression reads, so nothing else is evaluated for it.
func (c *compiler) context(expr hclsyntax.Expression, s *scope) *hcl.EvalContext {
	variables := map[string]cty.Value{}
	scopes := map[string]map[string]cty.Value{}
	for _, ref := range expr.Variables() {
		root := ref.RootName()
		if !slices.Contains(scopeNames, root) {
			variables[root] = c.resolve(ref, processorScope, root, s)
			continue
		}
		names := []string{stepName(ref, 1)}
		if len(ref) == 1 {
			names = s.names(root)
		}
		if scopes[root] == nil {
			scopes[root] = map[string]cty.Value{}
		}
		for _, name := range names {
			scopes[root][name] = c.resolve(ref, root, name, s)
		}
	}
	for root, values := range scopes {
		variables[root] = cty.ObjectVal(values)
	}
	return &hcl.EvalContext{Variables: variables, Functions: c.functions}
}

var scopeNouns = map[string]string{
	paramScope: "parameter", localScope: "local", serviceScope: "service", moduleScope: "module", inputScope: "input",
}

func (c *compiler) resolve(ref hcl.Traversal, scopeName, name string, s *scope) cty.Value {
	at := ref[0].SourceRange()
	if scopeName != processorScope && len(ref) > 1 {
		at = hcl.RangeBetween(at, ref[1].SourceRange())
	}
	if sym := s.lookup(scopeName, name); sym != nil {
		return c.read(sym, at).value
	}
	known := s.names(scopeName)
	switch noun := scopeNouns[scopeName]; {
	case scopeName == processorScope:
		c.errorf(at, "Unknown name", "Nothing here is named %q.%s", name, bareNameHint(ref, s))
	case s.lookup(processorScope, scopeName) != nil:
		// A processor has taken a reserved name, which is reported at its block.
	case scopeName == eachScope && len(known) == 0:
		c.errorf(at, "Unknown name", "each exists only in a block that has for_each.")
	case noun == "":
		c.errorf(at, "Unknown name", "There is no %s.%s.%s", scopeName, name, suggest.Hint(name, known))
	case s.early && s.body.declares(scopeName, name):
		c.errorf(at, "Reference not allowed", "This value is needed before any %s is known, so it can use only literals, functions and path.", noun)
	default:
		hint := suggest.Hint(name, known)
		if len(s.callers) > 0 && suggest.Closest(name, known) == "" {
			hint = " A module sees only what it declares itself."
		}
		c.errorf(at, "Unknown "+noun, "There is no %s %q here.%s", noun, name, hint)
	}
	return cty.DynamicVal
}

func (b *body) declares(scopeName, name string) bool {
	return scopeName == localScope && b.locals[name] != nil || b.blocks[scopeNouns[scopeName]][name] != nil
}

// bareNameHint guesses what a first word that is neither a scope nor a processor was meant to be.
func bareNameHint(ref hcl.Traversal, s *scope) string {
	name := ref.RootName()
	for _, scopeName := range scopeNames {
		if s.lookup(scopeName, name) != nil {
			return fmt.Sprintf(" Did you mean %s.%s?", scopeName, name)
		}
	}
	switch known := slices.Concat(s.names(processorScope), scopeNames); {
	case name == "var":
		return " A parameter is read as param.NAME."
	case name == "attr" || name == "record" || name == "flowfile":
		return fmt.Sprintf(` %s exists only at run time: put the whole expression in quotes, or use {{ }} in a template.`, name)
	case suggest.Closest(name, known) != "":
		return suggest.Hint(name, known)
	case len(ref) == 1:
		return " If it is text, put it in quotes."
	}
	return suggest.Hint(name, s.names(processorScope))
}

// explainMissingKey rewrites HCL's error for a key that an object lacks, to name the keys that it has.
func explainMissingKey(d *hcl.Diagnostic) {
	var parent cty.Value
	var steps hcl.Traversal
	switch expr := d.Expression.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		parent, _ = expr.Traversal[:1].TraverseAbs(d.EvalContext)
		steps = expr.Traversal[1:]
	case *hclsyntax.RelativeTraversalExpr:
		parent, _ = expr.Source.Value(d.EvalContext)
		steps = expr.Traversal
	case *hclsyntax.IndexExpr:
		parent, _ = expr.Collection.Value(d.EvalContext)
		key, _ := expr.Key.Value(d.EvalContext)
		steps = hcl.Traversal{hcl.TraverseIndex{Key: key}}
	}
	for i, step := range steps {
		next, diags := step.TraversalStep(parent)
		if !diags.HasErrors() {
			parent = next
			continue
		}
		name := stepName(steps, i)
		if name == "" || !isMapping(parent) {
			return
		}
		items := parent.AsValueMap()
		keys := sortedKeys(items)
		d.Summary, d.Detail = "Unknown key", fmt.Sprintf("There is no key %q here.%s", name, suggest.Hint(name, keys))
		if holdsPorts(parent.Type()) {
			d.Summary, d.Detail = "Unknown relationship", fmt.Sprintf("There is no relationship or output %q here.%s", name, suggest.Hint(name, keys))
		} else if len(keys) > 0 && holdsPorts(items[keys[0]].Type()) {
			d.Summary = "Unknown instance"
			d.Detail = fmt.Sprintf(`This block has for_each, and no instance %q. Write NAME["KEY"].RELATIONSHIP for one, `+
				`or NAME[*].RELATIONSHIP for all.%s`, name, suggest.Hint(name, keys))
		}
		return
	}
}
