package update

import (
	"fmt"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// valuesOnStack is how many fields can be set without an allocation.
const valuesOnStack = 8

// RecordDefinition declares update_record.
func RecordDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "update_record",
		Role:    schema.Transform,
		Takes:   graph.Records,
		Summary: "Renames, sets and removes the fields of records.",
		Doc: "`rename`, `set` and `remove` apply in that order, and every expression sees the incoming record. " +
			"Fields keep their places, and new ones go at the end.",
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "The changed records, as one FlowFile for each that came in."},
			{Name: schema.Failure, Doc: "Each record that could not be read or changed."},
		},
		Example: `service "csv" "readings" {
  fields = { value = "float" }
}

flow "convert" {
  processor "get_file" "inbox" { directory = "in" }

  processor "update_record" "enrich" {
    from   = [inbox.success]
    reader = service.readings
    rename = { value = "celsius" }
    set    = { fahrenheit = "record.value * 1.8 + 32" }
  }

  processor "put_file" "out" {
    from   = [enrich.success]
    writer = "jsonl"
    path   = "out/{{ stem(attr.filename) }}.jsonl"
  }
}
`,
		ExampleTest: `test "readings_get_both_scales" {
  given "convert.inbox" {
    content    = "device,value\nkettle,100\n"
    attributes = { filename = "a.csv" }
  }

  expect "convert.out" { records = [{ device = "kettle", celsius = 100, fahrenheit = 212 }] }
}
`,
	}, newRecords)
}

type recordConfig struct {
	Rename schema.Map[string]    `weir:"rename" doc:"The new name of each field, by its old one. A record without the field is left as it is; one that already has the new name fails."`
	Set    component.Expressions `weir:"set" expr:"record" doc:"The expression of each field, by its name."`
	Remove []string              `weir:"remove" doc:"The fields to remove."`
}

func (c *recordConfig) OutputFields(in value.Schema) value.Schema {
	out := in
	for _, entry := range c.Rename {
		out = out.Without(entry.Key)
	}
	for _, entry := range c.Rename {
		if t, listed := in.Lookup(entry.Key); listed || !in.Closed {
			out = out.With(entry.Value, t)
		}
	}
	for _, entry := range c.Set {
		out = out.With(entry.Key, entry.Value.Type())
	}
	for _, name := range c.Remove {
		out = out.Without(name)
	}
	return out
}

type records struct {
	set  component.Expressions
	edit record.Edit
}

func newRecords(c *recordConfig, _ component.Setup) (component.RecordStep, error) {
	p := &records{set: c.Set, edit: record.Edit{Rename: map[string]string{}, Remove: c.Remove}}
	for _, entry := range c.Rename {
		p.edit.Rename[entry.Key] = entry.Value
	}
	for _, entry := range c.Set {
		p.edit.Set = append(p.edit.Set, value.Field{Name: entry.Key, Type: entry.Value.Type()})
	}
	return p, nil
}

func (p *records) Expressions() []*expression.Expr { return component.ExpressionsOf(p.set) }

func (p *records) ProcessRecord(env *expression.Env, r *record.Record, out component.RecordOutputs) error {
	values := make([]any, 0, valuesOnStack)
	for _, entry := range p.set {
		v, err := entry.Value.Eval(env)
		if err != nil {
			return fmt.Errorf("set %s: %w", entry.Key, err)
		}
		values = append(values, v)
	}
	return p.edit.Apply(out.To(schema.Success), r, values)
}
