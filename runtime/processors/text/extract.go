package text

import (
	"strconv"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/content"
)

// ExtractDefinition declares extract_text.
func ExtractDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "extract_text",
		Role:    schema.Transform,
		Takes:   graph.Bytes,
		Summary: "Sets attributes to what patterns find in the content.",
		Doc: "The first match of each pattern counts. An attribute whose pattern or group finds nothing is unset, " +
			"and a value is never cut short.\n\n" + patternDoc + crlfDoc,
		Attributes: []schema.Attribute{
			{Name: "NAME", Doc: "The first group, or the whole match if the pattern has none."},
			{Name: "NAME.1, NAME.2", Doc: "Each group, if the pattern has several."},
			{Name: "NAME.GROUP", Doc: "A group that is written `(?<GROUP>...)`, in place of its number."},
		},
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "FlowFiles in which at least one pattern matched."},
			{Name: unmatched, Doc: "The others, unchanged."},
			{Name: schema.Failure, Doc: "FlowFiles that are too large, or in which a match is too large for an attribute or is not UTF-8."},
		},
		Example: content.Example("extract_text", "invoice.success", `
    attributes = {
      number = "Invoice (\\d+)"
      total  = "Total: (?<amount>[0-9.]+) (?<currency>[A-Z]{3})"
    }
    drop = ["unmatched"]`),
		ExampleTest: `test "the_figures_become_attributes" {
  given "demo.inbox" { content = "Invoice 0042\nTotal: 12.50 EUR\n" }

  expect "demo.out" { attributes = { number = "0042", "total.amount" = "12.50", "total.currency" = "EUR" } }
}
`,
	}, content.Build[extractor])
}

type extractor struct {
	Attributes schema.Map[string] `weir:"attributes,required" doc:"The pattern of each attribute, by its name."`
	content.Limit

	captures []capture
}

// capture is a pattern, and the group of each attribute that it sets.
type capture struct {
	pattern
	groups schema.Map[int]
}

func (c *extractor) Validate(schema.Surroundings) []schema.Problem {
	var problems content.Problems
	c.captures = nil
	patterns := content.CompileEach(&problems, "attributes", c.Attributes, compile)
	if len(problems) > 0 {
		return problems
	}
	for _, entry := range patterns {
		count := entry.Value.NumSubexp()
		groups := schema.Map[int]{{Key: entry.Key, Value: min(1, count)}}
		for i, name := range entry.Value.SubexpNames() {
			if name == "" && i > 0 && count > 1 {
				name = strconv.Itoa(i)
			}
			if name != "" {
				groups = append(groups, schema.Entry[int]{Key: entry.Key + "." + name, Value: i})
			}
		}
		c.captures = append(c.captures, capture{entry.Value, groups})
	}
	return nil
}

func (c *extractor) Process(s component.StepSession, f *component.FlowFile) error {
	text, err := c.ReadText(f)
	if err != nil {
		return err
	}
	subject, attrs, matched := newSubject(text), f.Attrs, false
	for _, capture := range c.captures {
		found := capture.FindSubmatch(subject.seenBy(capture.pattern))
		matched = matched || found != nil
		for _, group := range capture.groups {
			if found == nil || found[group.Value] == nil {
				attrs = attrs.Without(group.Key)
			} else if attrs, err = content.SetAttribute(attrs, group.Key, string(subject.restore(capture.pattern, found[group.Value]))); err != nil {
				return err
			}
		}
	}
	if !matched {
		s.Send(unmatched, f.Attrs)
		return nil
	}
	s.Send(schema.Success, attrs)
	return component.CheckAttributes(attrs)
}
