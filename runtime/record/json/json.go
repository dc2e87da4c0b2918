// Package json is the json and jsonl formats. Both keep the order of keys and the
// digits of numbers.
package json

import (
	"sync"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/typed"
)

// Config holds the properties of a json or jsonl service.
type Config struct {
	typed.Config
	AllowComments bool `weir:"allow_comments" default:"false" doc:"Whether the reader passes over // and /* */ comments in UTF-8 text."`
}

// Definition declares the json service.
func Definition() component.Definition {
	return define(schema.Spec{
		Type:    "json",
		Summary: "Reads an array of objects, one object or a stream of objects, and writes an array.",
		Doc: "Keys keep their order and numbers their digits. An object with a repeated key, invalid UTF-8 or a value " +
			"that does not fit `fields` fails alone; broken syntax fails the FlowFile. An array cannot be appended to, " +
			"so use `jsonl` for a file that grows.",
	}, false)
}

// LinesDefinition declares the jsonl service.
func LinesDefinition() component.Definition {
	return define(schema.Spec{
		Type:    "jsonl",
		Summary: "Reads and writes one JSON object a line.",
		Doc: "Keys keep their order and numbers their digits. A line that cannot be read fails alone, and blank lines " +
			"are passed over. A text that starts with an array or an indented object is read as `json` reads it.",
	}, true)
}

func define(spec schema.Spec, lines bool) component.Definition {
	spec.Role, spec.Whole = schema.Format, !lines
	spec.Example = `service "` + spec.Type + `" "events" {
  fields = { at = "timestamp", status = "int" }
}

flow "events" {
  processor "get_file" "inbox" {
    directory = "inbox"
    pattern   = "*.` + spec.Type + `"
  }

  processor "route_record" "triage" {
    from   = [inbox.success]
    reader = service.events
    routes = { error = "record.status >= 500" }
    drop   = ["unmatched"]
  }

  processor "put_file" "errors" {
    from   = [triage.error]
    writer = service.events
    path   = "errors/{{ attr.filename }}"
  }
}
`
	return component.Define(spec, func(config *Config, _ component.Setup) (record.Format, error) {
		rules, err := config.Rules()
		if err != nil {
			return nil, err
		}
		return &format{rules: rules, lines: lines, comments: config.AllowComments}, nil
	})
}

type format struct {
	rules    *typed.Rules
	lines    bool
	comments bool
	readers  sync.Pool
}

func (f *format) MIMEType() string {
	if f.lines {
		return "application/x-ndjson"
	}
	return "application/json"
}
