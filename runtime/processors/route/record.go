package route

import (
	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// RecordDefinition declares route_record.
func RecordDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "route_record",
		Role:    schema.Transform,
		Takes:   graph.Records,
		Summary: "Routes records by conditions on their fields.",
		Doc: "Each route is a relationship. Every route whose condition holds gets the record. " +
			"The records of a route leave as one FlowFile, in their order; a route without records gets none.",
		Relationships: []schema.Relationship{
			{Name: unmatched, Doc: "Records that no route matched."},
			{Name: schema.Failure, Doc: "Each record that could not be read, or for which a condition could not be evaluated."},
		},
		Example: `flow "logs" {
  processor "get_file" "inbox" { directory = "in" }

  processor "route_record" "triage" {
    from   = [inbox.success]
    reader = "jsonl"
    routes = { error = "record.status >= 500" }
    drop   = ["unmatched"]
  }

  processor "put_file" "errors" {
    from        = [triage.error]
    writer      = "jsonl"
    path        = "out/errors.jsonl"
    on_conflict = "append"
  }
}
`,
		ExampleTest: `test "server_errors_are_kept" {
  given "logs.inbox" { records = [{ status = 200 }, { status = 503 }, { status = 404 }] }

  expect "logs.errors" { records = [{ status = 503 }] }
}
`,
	}, func(c *byRecord, _ component.Setup) (component.RecordStep, error) { return c, nil })
}

type byRecord struct {
	Routes component.Expressions `weir:"routes,required" expr:"bool,record" doc:"The condition of each route, by its name."`
}

func (c *byRecord) Relationships() []schema.Relationship { return relationshipsOf(c.Routes) }

func (c *byRecord) Expressions() []*expression.Expr { return component.ExpressionsOf(c.Routes) }

func (c *byRecord) ProcessRecord(env *expression.Env, r *record.Record, out component.RecordOutputs) error {
	matches, err := appendMatches(make([]string, 0, matchesOnStack), c.Routes, env)
	for _, name := range matches {
		out.To(name).Append(r)
	}
	return err
}
