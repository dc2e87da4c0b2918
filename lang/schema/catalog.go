package schema

import (
	"cmp"
	"fmt"
	"slices"
)

// Catalog is the set of component types that a project may use.
type Catalog struct{ specs []*Spec }

// NewCatalog collects specs. A repeated type is a mistake in the program, and panics.
func NewCatalog(specs ...*Spec) *Catalog {
	sorted := slices.SortedFunc(slices.Values(specs), compareSpecs)
	for i := 1; i < len(sorted); i++ {
		if compareSpecs(sorted[i-1], sorted[i]) == 0 {
			panic(fmt.Sprintf("the %s %q is declared twice", sorted[i].Kind, sorted[i].Type))
		}
	}
	return &Catalog{sorted}
}

func compareSpecs(a, b *Spec) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Type, b.Type))
}

// Lookup finds a component type.
func (c *Catalog) Lookup(kind Kind, typeName string) (*Spec, bool) {
	i, found := slices.BinarySearchFunc(c.specs, &Spec{Kind: kind, Type: typeName}, compareSpecs)
	if !found {
		return nil, false
	}
	return c.specs[i], true
}

// Specs lists the processors and then the services, each by type.
func (c *Catalog) Specs() []*Spec { return slices.Clone(c.specs) }

// Types lists the type names of one kind.
func (c *Catalog) Types(kind Kind) []string {
	var types []string
	for _, spec := range c.specs {
		if spec.Kind == kind {
			types = append(types, spec.Type)
		}
	}
	return types
}
