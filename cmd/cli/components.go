package cli

import (
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/builtin"
	"github.com/weir/weir/runtime/component"
)

// extraDefinitions is what Main was given. It is set before any command runs.
var extraDefinitions []component.Definition

// definitions lists the components of this program.
func definitions() []component.Definition { return append(builtin.Definitions(), extraDefinitions...) }

func catalog() *schema.Catalog { return component.CatalogOf(definitions()) }
