package xml

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/antchfx/xpath"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/content"
)

// EvaluateDefinition declares evaluate_xpath.
func EvaluateDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "evaluate_xpath",
		Role:    schema.Transform,
		Takes:   graph.Bytes,
		Summary: "Sets attributes, or the content, to what XPath finds in XML.",
		Doc: "Paths are XPath 1.0. A name without a prefix matches elements without one, in whatever default namespace. " +
			"A prefix is the document's own, unless `namespaces` is set.\n\n" +
			"An attribute gets the text of the node that its path finds. An element that replaces the content stays XML, " +
			"with the namespace declarations that it inherits. " + xmlDoc,
		Attributes: []schema.Attribute{{Name: component.AttrMIMEType,
			Doc: "With `content`: `application/xml` for an element, `application/json` for a list, and otherwise `text/plain`."}},
		Relationships: content.ExtractionRelationships,
		Example: content.Example("evaluate_xpath", "order.success", `
    attributes = {
      id       = "/order/@id"
      customer = "/order/customer"
      items    = "count(//item)"
    }`),
		ExampleTest: `test "nodes_become_attributes" {
  given "demo.inbox" { content = "<order id='007'><customer>A &amp; B</customer><item/><item/></order>" }

  expect "demo.out" { attributes = { id = "007", customer = "A & B", items = "2" } }
}
`,
	}, content.Build[evaluator])
}

type evaluator struct {
	content.Extraction
	Namespaces schema.Map[string] `weir:"namespaces" doc:"The URI of each prefix that the paths use."`
	OnSeveral  string             `weir:"on_several" default:"fail" enum:"fail,first,list" doc:"What a path that finds several nodes gives. With list, every path to nodes gives a JSON array of their texts."`

	namespaces map[string]string
	paths      content.Paths[string]
}

func (c *evaluator) Validate(schema.Surroundings) []schema.Problem {
	var problems content.Problems
	if len(c.Namespaces) > 0 {
		c.namespaces = map[string]string{}
	}
	for _, entry := range c.Namespaces {
		c.namespaces[entry.Key] = entry.Value
	}
	c.paths = content.CompilePaths(&c.Extraction, &problems, func(path string) (string, error) {
		// Some faults only show when a path runs.
		_, err := c.find(path, &node{kind: xpath.RootNode}, nil, math.MaxInt)
		// The library stops at what cannot follow a path, and says so only inside brackets.
		for _, enclosed := range []string{"(" + path + ")", "*[" + path + "]"} {
			if _, trailing := xpath.CompileWithNS(enclosed, c.namespaces); err == nil && trailing != nil {
				err = fmt.Errorf("%s is not XPath: more text follows its end", value.Excerpt(path))
			}
		}
		return path, err
	})
	return problems
}

func (c *evaluator) Process(s component.StepSession, f *component.FlowFile) error {
	if err := c.Check(f); err != nil {
		return err
	}
	// UTF-8 takes up to three times the bytes of another encoding.
	in, err := newScanner(f, content.Limit{MaxSize: schema.Size(c.ResultBytes())})
	if err != nil {
		return err
	}
	root, err := readTree(in)
	if err != nil {
		return err
	}
	asked := 0
	return c.paths.Send(s, f, func(path string, limit int) (content.Found, error) {
		if asked++; asked > len(c.Attributes) {
			return c.find(path, root, &in.in, limit)
		}
		return c.find(path, root, nil, limit)
	})
}

// find gives an element as XML if it has the document's text.
func (c *evaluator) find(path string, root *node, text *window, limit int) (found content.Found, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library's way to refuse an argument
			err = fmt.Errorf("%s cannot be evaluated: %v", value.Excerpt(path), cause)
		}
	}()
	// A compiled path holds the state of its evaluation, so it cannot be shared.
	compiled, err := xpath.CompileWithNS(path, c.namespaces)
	if err != nil {
		return found, fmt.Errorf("%s is not XPath: %w", value.Excerpt(path), err)
	}
	switch result := compiled.Evaluate(&navigator{root, root}).(type) {
	case *xpath.NodeIterator:
		if c.OnSeveral == "list" {
			return listOf(result, limit)
		}
		return c.oneOf(path, result, text)
	case float64:
		if math.IsNaN(result) || math.IsInf(result, 0) {
			return found, nil
		}
		return plain(strconv.FormatFloat(result, 'f', -1, 64)), nil
	default:
		return plain(fmt.Sprint(result)), nil
	}
}

func plain(text string) content.Found {
	return content.Found{Text: []byte(text), MIMEType: "text/plain"}
}

func (c *evaluator) oneOf(path string, nodes *xpath.NodeIterator, text *window) (content.Found, error) {
	if !nodes.MoveNext() {
		return content.Found{}, nil
	}
	first := *nodes.Current().(*navigator)
	for c.OnSeveral == "fail" && nodes.MoveNext() {
		if nodes.Current().(*navigator).at != first.at {
			return content.Found{}, fmt.Errorf("%s finds several nodes; narrow it, or set on_several", path)
		}
	}
	if n := first.at; text != nil && n.kind == xpath.ElementNode {
		return content.Found{Text: appendStandalone(nil, text.between(n.start, n.end), n.scope, n.parent.scope), MIMEType: mimeType}, nil
	}
	return plain(first.Value()), nil
}

func listOf(nodes *xpath.NodeIterator, limit int) (content.Found, error) {
	list, seen := []byte("["), map[*node]bool{}
	for nodes.MoveNext() {
		if n := nodes.Current().(*navigator); !seen[n.at] {
			seen[n.at] = true
			list, _ = jsontext.AppendQuote(list, n.Value()) // the decoder has checked its UTF-8
			if list = append(list, ','); len(list) > limit {
				return content.Found{}, content.ErrOverLimit
			}
		}
	}
	return content.Found{Text: append(bytes.TrimSuffix(list, []byte(",")), ']'), MIMEType: "application/json"}, nil
}
