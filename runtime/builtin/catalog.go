package builtin

import "github.com/weir/weir/lang/schema"

// Catalog describes the built-in components to the compiler.
func Catalog() *schema.Catalog {
	var specs []*schema.Spec
	for _, definition := range Definitions() {
		specs = append(specs, definition.Spec)
	}
	return schema.NewCatalog(specs...)
}
