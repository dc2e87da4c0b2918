package config

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/weir/weir/lang/value"
)

// layout is what cty forgets about a value: where it was written, and the order of its
// keys. It may list keys that the value lacks, and miss some. A nil layout knows nothing.
type layout struct {
	expr  hclsyntax.Expression
	ctx   *hcl.EvalContext
	key   hclsyntax.Expression // where the value's own key was written
	keys  []string
	parts map[string]*layout // by key, or by position
}

func (l *layout) part(key string) *layout {
	if l == nil {
		return nil
	}
	return l.parts[key]
}

// put sets a part. A key that is there already keeps its position.
func (l *layout) put(key string, part *layout) {
	if _, present := l.parts[key]; !present {
		l.keys = append(l.keys, key)
	}
	if l.parts == nil {
		l.parts = map[string]*layout{}
	}
	l.parts[key] = part
}

// keyOrder returns the keys of items as they were written, and then the untraced ones sorted.
func (l *layout) keyOrder(items map[string]cty.Value) []string {
	if l == nil {
		return sortedKeys(items)
	}
	keys := slices.DeleteFunc(slices.Clone(l.keys), func(key string) bool {
		_, present := items[key]
		return !present
	})
	for _, key := range sortedKeys(items) {
		if _, traced := l.parts[key]; !traced {
			keys = append(keys, key)
		}
	}
	return keys
}

// within returns the place of the value if that is inside outer, and otherwise outer.
func (l *layout) within(outer hcl.Range) hcl.Range {
	if l != nil && l.expr != nil && l.expr.Range().Overlaps(outer) {
		return l.expr.Range()
	}
	return outer
}

// keyWithin is within for the value's key.
func (l *layout) keyWithin(outer hcl.Range) hcl.Range {
	if l != nil && l.key != nil && l.key.Range().Overlaps(outer) {
		return l.key.Range()
	}
	return outer
}

// tracer follows an expression that has been evaluated, to find its layout.
type tracer struct {
	problems *problems
	scope    *scope
	ctx      *hcl.EvalContext
	loopVars map[string]*layout
}

func (t tracer) trace(expr hclsyntax.Expression) *layout {
	l := &layout{expr: expr, ctx: t.ctx}
	var origin *layout
	switch expr := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		for i, key := range t.problems.objectKeys(expr, t.ctx) {
			if key != nil {
				part := *t.trace(expr.Items[i].ValueExpr)
				part.key = expr.Items[i].KeyExpr
				l.put(*key, &part)
			}
		}
	case *hclsyntax.TupleConsExpr:
		for i, item := range expr.Exprs {
			l.put(strconv.Itoa(i), t.trace(item))
		}
	case *hclsyntax.ForExpr:
		t.traceFor(expr, l)
	case *hclsyntax.FunctionCallExpr:
		origin = t.traceCall(expr, l)
	case *hclsyntax.ParenthesesExpr:
		origin = t.trace(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		origin = t.trace(expr.Wrapped)
	case *hclsyntax.ConditionalExpr:
		if holds, ok := evaluateText(expr.Condition, t.ctx); holds == "true" {
			origin = t.trace(expr.TrueResult)
		} else if ok {
			origin = t.trace(expr.FalseResult)
		}
	case *hclsyntax.ScopeTraversalExpr:
		origin = t.traceReference(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		origin = descend(t.trace(expr.Source), expr.Traversal)
	case *hclsyntax.IndexExpr:
		origin = t.traceItem(expr.Collection, expr.Key)
	}
	if origin != nil {
		return origin
	}
	return l
}

func (t tracer) traceReference(ref hcl.Traversal) *layout {
	if l, isLoopVar := t.loopVars[ref.RootName()]; isLoopVar {
		return descend(l, ref[1:])
	}
	if sym := t.scope.lookup(ref.RootName(), stepName(ref, 1)); len(ref) > 1 && sym != nil && sym.result != nil {
		return descend(sym.result.layout, ref[2:])
	}
	return nil
}

func descend(l *layout, steps hcl.Traversal) *layout {
	for i := range steps {
		l = l.part(stepName(steps, i))
	}
	return l
}

func (t tracer) traceItem(collection, key hclsyntax.Expression) *layout {
	if name, ok := evaluateText(key, t.ctx); ok {
		return t.trace(collection).part(name)
	}
	return nil
}

// traceCall fills in l, or returns the layout of an argument that the function passes through.
func (t tracer) traceCall(call *hclsyntax.FunctionCallExpr, l *layout) *layout {
	args := call.Args
	switch name := call.Name; {
	case name == "merge":
		var merged []*layout
		for _, arg := range args {
			merged = append(merged, t.trace(arg))
		}
		if last := len(merged) - 1; call.ExpandFinal {
			list := merged[last]
			merged = merged[:last]
			for _, position := range list.keys {
				merged = append(merged, list.parts[position])
			}
		}
		for _, object := range slices.DeleteFunc(merged, func(l *layout) bool { return l == nil }) {
			for _, key := range object.keys {
				l.put(key, object.parts[key])
			}
		}
	case name == "try" || name == "coalesce" || name == "tomap" || name == "tolist":
		for _, arg := range args {
			if v, diags := arg.Value(t.ctx); !diags.HasErrors() && !v.IsNull() {
				return t.trace(arg)
			}
		}
	case name == "lookup" && len(args) == 3:
		if found := t.traceItem(args[0], args[1]); found != nil {
			return found
		}
		return t.trace(args[2])
	case name == "zipmap" && len(args) == 2:
		if keys, _ := args[0].Value(t.ctx); isSequence(keys) {
			values := t.trace(args[1])
			for i, key := range keys.AsValueSlice() {
				text, _ := textOf(key)
				l.put(text, values.part(strconv.Itoa(i)))
			}
		}
	case name == "jsondecode" && len(args) == 1:
		text, _ := evaluateText(args[0], t.ctx)
		parsed, _ := value.ParseJSON(text)
		return layoutOfJSON(parsed)
	}
	return nil
}

func layoutOfJSON(v any) *layout {
	l := &layout{}
	switch v := v.(type) {
	case *value.Object:
		for i, key := range v.Keys {
			l.put(key, layoutOfJSON(v.Values[i]))
		}
	case []any:
		for i, item := range v {
			l.put(strconv.Itoa(i), layoutOfJSON(item))
		}
	default:
		return nil
	}
	return l
}

// traceFor gives an object that a for builds the order of the collection that it goes over.
func (t tracer) traceFor(loop *hclsyntax.ForExpr, l *layout) {
	collection, _ := loop.CollExpr.Value(t.ctx)
	if !isMapping(collection) && !isSequence(collection) {
		return
	}
	source := t.trace(loop.CollExpr)
	turn := func(key, item cty.Value, itemLayout *layout) {
		inner := tracer{t.problems, t.scope, t.ctx.NewChild(), map[string]*layout{}}
		inner.ctx.Variables = map[string]cty.Value{loop.KeyVar: key, loop.ValVar: item}
		maps.Copy(inner.loopVars, t.loopVars)
		inner.loopVars[loop.KeyVar], inner.loopVars[loop.ValVar] = nil, itemLayout
		if loop.CondExpr != nil {
			if holds, _ := evaluateText(loop.CondExpr, inner.ctx); holds != "true" {
				return
			}
		}
		if loop.KeyExpr == nil {
			l.put(strconv.Itoa(len(l.keys)), inner.trace(loop.ValExpr))
		} else if name, ok := evaluateText(loop.KeyExpr, inner.ctx); ok {
			l.put(name, inner.trace(loop.ValExpr))
		}
	}
	// A list is built in HCL's own order, which sorts the keys of a map.
	if isMapping(collection) && loop.KeyExpr != nil {
		items := collection.AsValueMap()
		for _, key := range source.keyOrder(items) {
			turn(cty.StringVal(key), items[key], source.part(key))
		}
		return
	}
	for key, item := range collection.Elements() {
		name, _ := textOf(key)
		turn(key, item, source.part(name))
	}
}
