// Package builtin lists the components that ship with weir.
package builtin

import (
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/debug"
	"github.com/weir/weir/runtime/processors/route"
	"github.com/weir/weir/runtime/processors/split"
	"github.com/weir/weir/runtime/processors/update"
)

// Definitions returns every built-in processor and service.
func Definitions() []component.Definition {
	return []component.Definition{
		debug.GenerateDefinition(),
		debug.LogDefinition(),
		route.OnAttributeDefinition(),
		route.RecordDefinition(),
		split.RecordDefinition(),
		split.TextDefinition(),
		update.AttributeDefinition(),
		update.RecordDefinition(),
	}
}
