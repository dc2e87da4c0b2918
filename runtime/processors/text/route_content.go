package text

import (
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/content"
)

// RouteOnContentDefinition declares route_on_content.
func RouteOnContentDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "route_on_content",
		Role:    schema.Transform,
		Takes:   graph.Bytes,
		Summary: "Routes FlowFiles by patterns in their content.",
		Doc: "Each route is a relationship. Every route whose pattern matches gets the FlowFile, unchanged. " +
			"For logs of any size, use `route_text`.\n\n" + patternDoc + crlfDoc,
		Relationships: []schema.Relationship{
			{Name: unmatched, Doc: "FlowFiles that no route matched."},
			{Name: schema.Failure, Doc: "FlowFiles that are too large, or are not text that can be searched."},
		},
		Example: content.Example("route_on_content", "triage.urgent", `
    routes = { urgent = "(?im)^priority: (high|urgent)$" }
    drop   = ["unmatched"]`),
		ExampleTest: `test "only_urgent_mail_goes_on" {
  given "demo.inbox" { content = "Priority: low\n\nLunch?" }
  given "demo.inbox" { content = "Priority: HIGH\n\nFire!" }

  expect "demo.out" { content = ["Priority: HIGH\n\nFire!"] }
}
`,
	}, content.Build[onContent])
}

type onContent struct {
	Routing
	content.Limit
}

func (c *onContent) Process(s component.StepSession, f *component.FlowFile) error {
	text, err := c.ReadText(f)
	if err != nil {
		return err
	}
	subject, matched := newSubject(text), false
	for _, route := range c.patterns {
		if route.Value.matches(subject.seenBy(route.Value)) {
			s.Send(route.Key, f.Attrs)
			matched = true
		}
	}
	if !matched {
		s.Send(unmatched, f.Attrs)
	}
	return nil
}
