package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/weir/weir/lang/schema"
)

const missingForTest = "Parameter needed by a test"

// overrideParameters puts the test's values over the context's, and takes them out of
// flags, which would win. A parameter without any value becomes unknown.
func (t *testCompiler) overrideParameters(parameters map[string]*parameter, context *parameterContext, flags map[string]string) *parameterContext {
	values := map[string]given{}
	maps.Copy(values, context.values)
	for name, g := range t.readEntries(t.declared.block, "parameters", t.own, parameterBlock, sortedKeys(parameters)).byName {
		p := parameters[name]
		if p.service != "" && hasValue(g.value) && g.value.Type() == cty.String {
			g.value = t.formatNamed(g.value.AsString())
		}
		values[name] = t.converted(p, g)
		delete(flags, name)
	}
	for _, name := range sortedKeys(parameters) {
		_, inFlag := flags[name]
		if _, isSet := values[name]; !isSet && !inFlag && parameters[name].fallback == nil {
			values[name] = given{evaluated: evaluated{value: cty.UnknownVal(parameters[name].valueType.WithoutOptionalAttributesDeep())}}
			t.project.Unset = append(t.project.Unset, name)
		}
	}
	return &parameterContext{values: values, faulty: context.faulty}
}

func (t *testCompiler) formatNamed(name string) cty.Value {
	format := t.defaultFormat(name, t.declared.block, "parameters", t.own)
	if format == nil {
		return cty.DynamicVal
	}
	return cty.CapsuleVal(serviceType, &schema.ServiceReference{Address: format.Address, Spec: format.settings.spec})
}

// findGaps reports the places where the test depends on a parameter that has no value.
func (t *testCompiler) findGaps(reached map[*processor]bool) (gaps hcl.Diagnostics) {
	need := func(b *block, s *scope, args ...string) {
		for _, name := range args {
			if t.isUnexplained(b.args[name], s) {
				gaps = append(gaps, t.gap(b.at(name)))
			}
		}
	}
	needConstants := func(s *settings, scope *constants, p *processor) {
		for _, fault := range s.spec.Check(s.properties, scope.scope(&p.Fields)).Faults {
			if fault.Unknown {
				gaps = append(gaps, t.gap(s.block.at(fault.Property)))
			}
		}
	}
	needProperties := func(s *settings, scope *constants, p *processor) {
		need(s.block, s.scope, sortedKeys(s.written)...)
		needConstants(s, scope, p)
	}
	need(t.declared.block, t.scope, "now")
	for _, b := range slices.Concat(t.declared.nested[givenBlock], t.declared.nested[expectBlock], t.declared.nested[mockBlock]) {
		need(b, t.scope, sortedKeys(b.args)...)
	}
	if len(t.project.Unset) == 0 {
		return gaps
	}
	for _, p := range t.processors {
		// Where these are open, so is what the test reaches.
		if need(p.block, p.scope, "from"); strings.Contains(string(p.Address), `["*"]`) {
			gaps = append(gaps, t.gap(p.at("for_each")))
		}
		if !reached[p] || p.spec == nil {
			continue
		}
		need(p.block, p.scope, "reader", "writer", "drop", "dead_letter", "enabled")
		for _, b := range p.nested[retryBlock] {
			need(b, p.scope, "attempts")
		}
		for _, format := range []*service{p.reader.service, p.writer.service} {
			if format != nil {
				needProperties(format.settings, t.constantsIn(format.settings.scope), p)
			}
		}
		if p.callsOut() {
			needConstants(p.settings, t.constantsIn(p.scope), p)
		} else if p.spec.Role == schema.Transform {
			needProperties(p.settings, t.constantsIn(p.scope), p)
		}
	}
	return gaps
}

// isUnexplained reports whether an argument has no value, although no fault has been reported for it.
func (t *testCompiler) isUnexplained(arg *hclsyntax.Attribute, s *scope) bool {
	if arg == nil || arg.Name == "" {
		return false
	}
	before := len(t.list)
	return !t.evaluate(arg.Expr, s).value.IsWhollyKnown() && len(t.list) == before
}

// gap names the unset parameters that are mentioned at a place, or else all of them.
func (t *testCompiler) gap(at hcl.Range) *hcl.Diagnostic {
	if len(t.project.Unset) == 0 {
		return newError(at, "Invalid value", "This has no value. Look for a null among the arguments of its functions.")
	}
	var names []string
	for _, mention := range parameterMention.FindAllSubmatch(at.SliceBytes(t.files.texts[at.Filename]), -1) {
		if name := string(mention[1]); slices.Contains(t.project.Unset, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	which := strings.Join(names, " and ")
	if which == "" {
		which = strings.Join(t.project.Unset, " or ")
	}
	return newError(at, missingForTest, fmt.Sprintf("The test %q depends on this, and so needs a value for %s. "+
		"Set it in the test's parameters, or pass --env or --param.", t.declared.name, which))
}
