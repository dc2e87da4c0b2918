package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

// settings holds the arguments of one instance of a block that a Spec describes.
type settings struct {
	spec       *schema.Spec
	block      *block
	scope      *scope
	written    map[string]evaluated // those that are set, and not null
	properties graph.Properties
	// complete means that no property is unknown or faulty.
	complete bool
	services []graph.Address
	mentions []mention // in its expressions and templates
}

func (c *compiler) readSettings(spec *schema.Spec, b *block, s *scope) *settings {
	result := &settings{spec: spec, block: b, scope: s, written: map[string]evaluated{}, properties: spec.Defaults(), complete: true}
	for _, p := range spec.Properties() {
		arg := b.args[p.Name]
		if arg == nil {
			result.complete = result.complete && !p.Required
			continue
		}
		written := c.evaluate(arg.Expr, s)
		if written.value.IsNull() && !p.Required {
			continue
		}
		if p.Form == schema.FormSecret {
			c.files.mask(written.layout)
		}
		plain := written.plain()
		if p.Form == schema.FormTemplate && !written.value.IsKnown() {
			if _, texts, ok := written.layout.templateParts(); ok {
				plain = strings.Join(texts, "")
			}
		}
		encoded, complete, faults := p.Encode(plain)
		result.written[p.Name], result.properties[p.Name] = written, encoded
		result.complete = result.complete && complete
		result.noteReferences(p, plain)
		c.reportFaults(result, faults)
	}
	return result
}

func (s *settings) noteReferences(p *schema.Property, plain any) {
	leaves(plain, func(leaf any) {
		switch leaf := leaf.(type) {
		case schema.ServiceReference:
			s.services = append(s.services, leaf.Address)
		case string:
			if p.Form == schema.FormTemplate {
				leaf = leaf[max(0, strings.Index(leaf, "{{")):]
				leaf = leaf[:max(0, strings.LastIndex(leaf, "}}"))]
			}
			if p.Form == schema.FormTemplate || p.Form == schema.FormExpression {
				s.mentions = append(s.mentions, mentionsIn(leaf)...)
			}
		}
	})
}

func (s *settings) has(name string) bool {
	_, isSet := s.written[name]
	return isSet
}

// decode returns the settings of one of the language's own blocks. What is faulty is zero.
func decode[T any](s *settings) *T {
	config, _ := s.spec.Check(s.properties, expression.Scope{}) // faults come only from expressions
	return config.(*T)
}

func (c *compiler) reportFaults(s *settings, faults []schema.Fault) {
	var diags hcl.Diagnostics
	for _, fault := range faults {
		arg, l := s.block.at(fault.Property), s.written[fault.Property].layout
		at := arg
		if fault.Item != nil {
			l = l.part(*fault.Item)
			at = l.within(arg)
		}
		if fault.InText {
			if exact, ok := c.files.rangeInText(l, fault.Start, fault.End); ok {
				at = exact
			}
			if !at.Overlaps(arg) {
				fault.Detail += fmt.Sprintf(" The text is used on %s.", place(arg))
			}
		}
		d := newError(at, fault.Summary, fault.Detail)
		if fault.Warning {
			d.Severity = hcl.DiagWarning
		}
		diags = append(diags, d)
	}
	c.add(diags...)
}

// checked is the outcome of decoding a component's settings.
type checked struct {
	config any // nil unless it is whole
	faults []schema.Fault
}

func (s *settings) check(visible expression.Scope) checked {
	config, faults := s.spec.Check(s.properties, visible)
	if !s.complete || slices.ContainsFunc(faults, func(f schema.Fault) bool { return !f.Warning }) {
		config = nil
	}
	return checked{config, faults}
}

// reportChecked reports the faults of the expressions, and what the component's Validator finds.
func (c *compiler) reportChecked(s *settings, result checked, around schema.Surroundings) {
	c.reportFaults(s, result.faults)
	validator, ok := result.config.(schema.Validator)
	if !ok {
		return
	}
	var diags hcl.Diagnostics
	for _, problem := range validator.Validate(around) {
		diags = append(diags, newError(s.block.at(problem.Property), "Invalid settings", c.withoutSensitiveTexts(problem.Detail)))
	}
	c.add(diags...)
}

func isAmong(name string, sorted []string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
