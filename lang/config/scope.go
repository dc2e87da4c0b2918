package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/weir/weir/lang/graph"
)

// scope holds the names that expressions can read at one place. It is the body of the
// project, a flow or a module instance, or adds only each to its parent.
type scope struct {
	parent  *scope                        // nil for the project and for a module
	symbols map[string]map[string]*symbol // by scope name, then name
	*bodyInstance
	// early marks a scope whose values are needed before parameters have theirs.
	early     bool
	constants *constants
}

// bodyInstance is one expansion of a body.
type bodyInstance struct {
	address graph.Address
	body    *body
	callers []string // the directories of the modules that it stands in
	// doubts lists, by owner, the ports that a faulty or unknown from may have meant.
	// "" stands for any owner, and for any port.
	doubts map[string]map[string]bool
}

// symbol is a named value, computed when it is first read.
type symbol struct {
	compute    func() evaluated
	inProgress bool
	result     *evaluated
	constant   *constant
}

func (s *scope) define(scopeName, name string, compute func() evaluated) {
	if s.symbols[scopeName] == nil {
		s.symbols[scopeName] = map[string]*symbol{}
	}
	s.symbols[scopeName][name] = &symbol{compute: compute}
}

func (s *scope) set(scopeName, name string, v evaluated) {
	s.define(scopeName, name, func() evaluated { return v })
}

func (s *scope) lookup(scopeName, name string) *symbol {
	for ; s != nil; s = s.parent {
		if found := s.symbols[scopeName][name]; found != nil {
			return found
		}
	}
	return nil
}

func (s *scope) names(scopeName string) []string {
	var names []string
	for ; s != nil; s = s.parent {
		names = append(names, sortedKeys(s.symbols[scopeName])...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *scope) child() *scope {
	return &scope{parent: s, symbols: map[string]map[string]*symbol{}, bodyInstance: s.bodyInstance, early: s.early}
}

// beforeParameters returns the scope for what must not depend on parameters: functions and path.
func (s *scope) beforeParameters() *scope {
	return &scope{symbols: map[string]map[string]*symbol{pathScope: s.symbols[pathScope]}, bodyInstance: s.bodyInstance, early: true}
}

// read returns a symbol's value to the reference at the given place.
func (c *compiler) read(sym *symbol, at hcl.Range) evaluated {
	if sym.inProgress {
		c.errorf(at, "Circular reference", "The value of this name depends on itself. Only from may form a cycle.")
		return unknown
	}
	if sym.result == nil {
		sym.inProgress = true
		sym.result, sym.inProgress = new(sym.compute()), false
	}
	return *sym.result
}

// evaluateAll evaluates what nothing has read yet, so that its faults show too.
func (c *compiler) evaluateAll(s *scope) {
	for _, scopeName := range sortedKeys(s.symbols) {
		for _, name := range sortedKeys(s.symbols[scopeName]) {
			c.read(s.symbols[scopeName][name], nowhere)
		}
	}
}

// newBody defines the names that a body declares, but for parameters and inputs.
func (c *compiler) newBody(parent *scope, address graph.Address, b *body) *scope {
	s := &scope{
		parent: parent, symbols: map[string]map[string]*symbol{},
		bodyInstance: &bodyInstance{address: address, body: b, doubts: map[string]map[string]bool{}},
	}
	c.bodies = append(c.bodies, s)
	if b.incomplete {
		s.doubt("", "")
	}
	// Both are relative, so that a revision does not depend on where the checkout is.
	s.set(pathScope, "root", evaluated{value: cty.StringVal(".")})
	s.set(pathScope, "module", evaluated{value: cty.StringVal(b.dir)})

	for name, local := range b.locals {
		if parent.lookup(localScope, name) != nil {
			c.duplicate(local.NameRange, "local", name, parent.body.locals[name].NameRange)
		}
		s.define(localScope, name, func() evaluated { return c.evaluate(local.Expr, s) })
	}
	for name, declared := range b.blocks[serviceBlock] {
		if parent.lookup(serviceScope, name) != nil {
			c.duplicate(declared.header, serviceBlock, name, parent.body.blocks[serviceBlock][name].header)
		}
		s.define(serviceScope, name, func() evaluated { return c.instances(declared, s, c.newService) })
	}
	for name, declared := range b.blocks[processorBlock] {
		s.define(processorScope, name, func() evaluated { return c.instances(declared, s, c.newProcessor) })
	}
	for name, declared := range b.blocks[moduleBlock] {
		s.define(moduleScope, name, func() evaluated { return c.moduleInstances(declared, s) })
	}
	return s
}
