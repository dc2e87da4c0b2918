// Package convert changes the format of records.
package convert

import (
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// RecordDefinition declares convert_record.
func RecordDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:     "convert_record",
		Role:     schema.Transform,
		Takes:    graph.Records,
		Converts: true,
		Summary:  "Reads a FlowFile in one format and writes it in another.",
		Doc: "It needs a `writer`, and a `reader` unless records enter it. A flow that works on the records needs no " +
			"`convert_record`: give its first record processor the `reader` and its destination the `writer`.",
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "The FlowFile in the writer's format.", Carries: graph.Bytes},
			{Name: schema.Failure, Doc: "Each record that could not be read or written, or a FlowFile that could not be read at all."},
		},
		Attributes: []schema.Attribute{{Name: component.AttrMIMEType, Doc: "The media type of the writer's format."}},
		Example: `service "csv" "orders" {
  fields = { total = "decimal" }
}

flow "orders" {
  processor "get_file" "inbox" { directory = "in" }

  processor "convert_record" "convert" {
    from   = [inbox.success]
    reader = service.orders
    writer = "jsonl"
  }

  processor "put_file" "out" {
    from = [convert.success]
    path = "out/{{ stem(attr.filename) }}.jsonl"
  }
}
`,
		ExampleTest: `test "rows_become_lines" {
  given "orders.inbox" {
    content    = "zip,total\n01234,12.50\n"
    attributes = { filename = "a.csv" }
  }

  expect "orders.out" { content = "{\"zip\":\"01234\",\"total\":12.50}\n" }
}
`,
	}, func(c *records, _ component.Setup) (component.Step, error) { return c, nil })
}

type records struct{}

// Process has only to pass the FlowFile on, as readers and writers are the engine's work.
func (*records) Process(s component.StepSession, f *component.FlowFile) error {
	s.Send(schema.Success, f.Attrs)
	return nil
}
