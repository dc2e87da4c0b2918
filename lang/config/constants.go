package config

import (
	"slices"
	"strings"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

// constants is what run-time expressions see of param, local and each in one scope.
type constants struct {
	byScope map[string]*value.Object
	// Each entry is "param.NAME" or the like.
	secret, unknown []string
}

// constantsIn must wait until no name is being evaluated, as it reads them all.
func (c *compiler) constantsIn(s *scope) *constants {
	if s == nil {
		return &constants{}
	}
	if s.constants != nil {
		return s.constants
	}
	outer := c.constantsIn(s.parent)
	s.constants = &constants{byScope: map[string]*value.Object{}}
	for _, scopeName := range []string{paramScope, localScope, eachScope} {
		if s.symbols[scopeName] == nil {
			s.constants.inherit(outer, scopeName)
			continue
		}
		object := &value.Object{}
		for _, name := range s.names(scopeName) {
			switch found := c.constantOf(s.lookup(scopeName, name)); {
			case found.secret:
				s.constants.secret = append(s.constants.secret, scopeName+"."+name)
			case found.unknown:
				s.constants.unknown = append(s.constants.unknown, scopeName+"."+name)
			case !found.foreign:
				object.Add(name, found.plain)
			}
		}
		s.constants.byScope[scopeName] = object
	}
	return s.constants
}

func (k *constants) inherit(outer *constants, scopeName string) {
	if outer.byScope[scopeName] == nil {
		return
	}
	k.byScope[scopeName] = outer.byScope[scopeName]
	elsewhere := func(path string) bool { return !strings.HasPrefix(path, scopeName+".") }
	k.secret = append(k.secret, slices.DeleteFunc(slices.Clone(outer.secret), elsewhere)...)
	k.unknown = append(k.unknown, slices.DeleteFunc(slices.Clone(outer.unknown), elsewhere)...)
}

// constant is a symbol's value, and what in it keeps an expression from having it.
type constant struct {
	plain                    any
	secret, unknown, foreign bool
}

func (c *compiler) constantOf(sym *symbol) *constant {
	if sym.constant == nil {
		sym.constant = &constant{plain: c.read(sym, nowhere).plain()}
		leaves(sym.constant.plain, func(leaf any) {
			switch leaf.(type) {
			case schema.Sensitive:
				sym.constant.secret = true
			case schema.Unknown:
				sym.constant.unknown = true
			case schema.ServiceReference, unusable:
				sym.constant.foreign = true
			}
		})
	}
	return sym.constant
}

func (k *constants) scope(record *value.Schema) expression.Scope {
	return expression.Scope{Constants: k.byScope, Hidden: k.secret, Unknown: k.unknown, Record: record}
}

// only returns the constants that a component reads, so that a change to any other
// leaves the component as it was.
func (k *constants) only(read []string) graph.Constants {
	if len(read) == 0 {
		return nil
	}
	objects := map[string]*value.Object{}
	for _, path := range read {
		scopeName, name, _ := strings.Cut(path, ".")
		if objects[scopeName] == nil {
			objects[scopeName] = &value.Object{}
		}
		v, _ := k.byScope[scopeName].Get(name)
		objects[scopeName].Add(name, v)
	}
	stored := graph.Constants{}
	for scopeName, object := range objects {
		stored[scopeName], _ = value.AppendJSON(nil, object) // it holds only what JSON has
	}
	return stored
}
