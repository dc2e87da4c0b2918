package xml

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/content"
	"github.com/weir/weir/runtime/processors/internal/fragment"
)

// SplitDefinition declares split_xml.
func SplitDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "split_xml",
		Role:    schema.Transform,
		Takes:   graph.Bytes,
		Summary: "Makes a FlowFile of each element at some depth of an XML document, or of some name.",
		Doc: "The document streams, so that only each piece is bounded by `max_size`. A piece is its element as it was written, " +
			"with the namespace declarations that it inherits. What lies outside the pieces is only in the original. " + xmlDoc,
		Attributes:    append([]schema.Attribute{{Name: component.AttrMIMEType, Doc: "`application/xml`."}}, fragment.Attributes...),
		Relationships: fragment.Relationships("FlowFiles that are malformed, or have a piece that is too large."),
		Example: content.Example("split_xml", "orders.success", `
    element = "order"`),
		ExampleTest: `test "each_order_is_a_piece" {
  given "demo.inbox" { content = "<export><day>1</day><orders><order id='7'/><order id='8'/></orders></export>" }

  expect "demo.out" { content = ["<order id='7'/>", "<order id='8'/>"] }
}
`,
	}, content.Build[splitter])
}

type splitter struct {
	Depth   int    `weir:"depth" min:"1" doc:"How far below the root the pieces are. The default is 1, its children, or any depth if element is set."`
	Element string `weir:"element" doc:"The name of the pieces. Without a prefix, it matches whatever prefix they have."`
	content.Limit
}

func (c *splitter) Validate(schema.Surroundings) []schema.Problem {
	var problems content.Problems
	if strings.ContainsAny(c.Element, "/[]<>*@ ") {
		problems.Say("element", "element takes a name such as \"order\", not a path.")
	}
	if c.Depth == 0 && c.Element == "" {
		c.Depth = 1
	}
	return problems
}

func (c *splitter) takes(name xml.Name, depth int) bool {
	return (c.Depth == 0 || c.Depth == depth) && (c.Element == "" || c.Element == name.Local || c.Element == qualified(name))
}

func (c *splitter) Process(s component.StepSession, f *component.FlowFile) error {
	in, err := newScanner(f, c.Limit)
	if err != nil {
		return err
	}
	pieces := fragment.New(s, f)
	pieces.Shared = pieces.Shared.With(component.AttrMIMEType, mimeType)
	for {
		in.in.keep = in.offset()
		token, err := in.next()
		if start, ok := token.(xml.StartElement); err == nil && ok && c.takes(start.Name, len(in.open)-1) {
			var piece []byte
			if piece, err = c.readElement(in); err == nil {
				err = pieces.Add(pieces.Shared, component.Bytes(piece))
			}
		}
		if err != nil {
			return err
		} else if token == nil {
			return pieces.Finish(f)
		}
	}
}

// readElement reads to the end of the element that has just started.
func (c *splitter) readElement(in *scanner) ([]byte, error) {
	start, depth := in.start, len(in.open)
	inner, outer := in.scope(depth), in.scope(depth-1)
	for len(in.open) >= depth {
		if _, err := in.next(); err != nil {
			return nil, err
		}
	}
	text := in.in.between(start, in.offset())
	if len(text) > int(c.MaxSize) {
		return nil, c.TooLarge(fmt.Sprintf("an XML element of %d bytes", len(text)))
	}
	return appendStandalone(nil, text, inner, outer), nil
}
