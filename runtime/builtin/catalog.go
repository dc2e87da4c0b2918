package builtin

import (
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// Catalog describes the built-in components to the compiler.
func Catalog() *schema.Catalog { return component.CatalogOf(Definitions()) }
