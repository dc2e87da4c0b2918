// Package builtin lists the components that ship with weir.
package builtin

import (
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/debug"
	"github.com/weir/weir/runtime/processors/file"
	"github.com/weir/weir/runtime/processors/http"
	"github.com/weir/weir/runtime/processors/kafka"
	"github.com/weir/weir/runtime/processors/merge"
	"github.com/weir/weir/runtime/processors/route"
	"github.com/weir/weir/runtime/processors/site"
	"github.com/weir/weir/runtime/processors/split"
	"github.com/weir/weir/runtime/processors/sql"
	"github.com/weir/weir/runtime/processors/update"
	"github.com/weir/weir/runtime/record/csv"
	"github.com/weir/weir/runtime/record/json"
)

// Definitions returns every built-in processor and service.
func Definitions() []component.Definition {
	return []component.Definition{
		csv.Definition(),
		debug.GenerateDefinition(),
		debug.LogDefinition(),
		file.GetDefinition(),
		file.PutDefinition(),
		http.ListenDefinition(),
		json.Definition(),
		json.LinesDefinition(),
		kafka.Definition(),
		merge.ContentDefinition(),
		merge.RecordDefinition(),
		route.OnAttributeDefinition(),
		route.RecordDefinition(),
		site.ReceiveDefinition(),
		site.SendDefinition(),
		split.RecordDefinition(),
		split.TextDefinition(),
		sql.DatabaseDefinition(),
		sql.PutDefinition(),
		update.AttributeDefinition(),
		update.RecordDefinition(),
	}
}
