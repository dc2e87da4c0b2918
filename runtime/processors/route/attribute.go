package route

import (
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// OnAttributeDefinition declares route_on_attribute.
func OnAttributeDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "route_on_attribute",
		Role:    schema.Transform,
		Summary: "Routes FlowFiles by conditions on their attributes.",
		Doc:     "Each route is a relationship. Every route whose condition holds gets the FlowFile.",
		Relationships: []schema.Relationship{
			{Name: unmatched, Doc: "FlowFiles that no route matched."},
			{Name: schema.Failure, Doc: "FlowFiles for which a condition could not be evaluated."},
		},
		Example: `flow "sort" {
  processor "get_file" "inbox" { directory = "in" }

  processor "route_on_attribute" "by_size" {
    from   = [inbox.success]
    routes = { large = "flowfile.size > 1000000" }
    drop   = ["unmatched"]
  }

  processor "put_file" "large" {
    from = [by_size.large]
    path = "large/{{ attr.filename }}"
  }
}
`,
		ExampleTest: `test "a_small_file_matches_no_route" {
  given "sort.inbox" { content = "a few bytes" }

  expect "sort.by_size.large" { count = 0 }
  expect "sort.by_size.unmatched" { content = "a few bytes" }
}
`,
	}, func(c *onAttribute, _ component.Setup) (component.Step, error) { return c, nil })
}

type onAttribute struct {
	Routes component.Expressions `weir:"routes,required" expr:"bool" doc:"The condition of each route, by its name."`
}

func (c *onAttribute) Relationships() []schema.Relationship { return relationshipsOf(c.Routes) }

func (c *onAttribute) Process(s component.StepSession, f *component.FlowFile) error {
	matches, err := appendMatches(make([]string, 0, matchesOnStack), c.Routes, s.Env(f, nil))
	for _, name := range matches {
		s.Send(name, f.Attrs)
	}
	return err
}
