package json

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/content"
	"github.com/weir/weir/runtime/processors/internal/document"
)

// FromAttributesDefinition declares attributes_to_json.
func FromAttributesDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "attributes_to_json",
		Role:    schema.Transform,
		Summary: "Replaces the content with a JSON object of attributes.",
		Doc: "The object has those that `attributes` lists, in that order, and then by name those that `pattern` finds. " +
			"With neither it has all. For numbers, nesting, or JSON in an attribute, use `to_json` in `replace_text` or `update_attribute`.",
		Attributes: []schema.Attribute{{Name: component.AttrMIMEType, Doc: "`application/json`."}},
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "The FlowFiles, with their new content.", Carries: graph.Bytes},
			{Name: schema.Failure, Doc: "FlowFiles that lack a required attribute, or have one that is not UTF-8, unchanged."},
		},
		Example: content.Example("attributes_to_json", "summary.success", `
    attributes = ["filename", "customer"]`),
		ExampleTest: `test "a_missing_attribute_is_null" {
  given "demo.inbox" { attributes = { filename = "a.csv", other = "left out" } }

  expect "demo.out" { content = "{\"filename\":\"a.csv\",\"customer\":null}" }
}
`,
	}, content.Build[fromAttributes])
}

type fromAttributes struct {
	Attributes []string `weir:"attributes" doc:"The names of the attributes to write."`
	Pattern    string   `weir:"pattern" doc:"A regular expression. Attributes in whose names it is found are written too."`
	OnMissing  string   `weir:"on_missing" default:"null" enum:"null,empty,omit,fail" doc:"What becomes of a listed attribute that the FlowFile lacks."`

	pattern *regexp.Regexp
}

func (c *fromAttributes) Validate(schema.Surroundings) []schema.Problem {
	var problems content.Problems
	var err error
	c.pattern, err = expression.CompileRegex(c.Pattern)
	problems.Add("pattern", err)
	for i, name := range c.Attributes {
		if slices.Contains(c.Attributes[:i], name) {
			problems.Say("attributes", "%q is listed twice.", name)
		}
	}
	return problems
}

func (c *fromAttributes) Process(s component.StepSession, f *component.FlowFile) error {
	names := slices.Clip(c.Attributes)
	if c.Pattern != "" || len(names) == 0 {
		for name := range f.Attributes() {
			if !slices.Contains(c.Attributes, name) && (c.Pattern == "" || c.pattern.MatchString(name)) {
				names = append(names, name)
			}
		}
	}
	object := append(make([]byte, 0, 32*len(names)+2), '{')
	for _, name := range names {
		text, present := f.Attribute(name)
		if !present && c.OnMissing == "omit" {
			continue
		} else if !present && c.OnMissing == "fail" {
			return fmt.Errorf("the attribute %s is missing", name)
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		var err error
		if object, err = jsontext.AppendQuote(object, name); !present && c.OnMissing == "null" {
			object = append(object, ":null"...)
		} else if err == nil {
			object, err = jsontext.AppendQuote(append(object, ':'), text)
		}
		if err != nil {
			return fmt.Errorf("the attribute %q is not valid UTF-8", name)
		}
	}
	s.Replace(schema.Success, f.Attrs.With(component.AttrMIMEType, document.MIMEType), component.Bytes(append(object, '}')))
	return nil
}
