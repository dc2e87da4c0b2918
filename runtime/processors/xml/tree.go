package xml

import (
	"encoding/xml"
	"slices"
	"strings"

	"github.com/antchfx/xpath"
)

// node is a node of XPath's model. An attribute is one too, in a list of its own.
type node struct {
	kind  xpath.NodeType
	name  xml.Name // with its prefix as Space
	value string
	scope *scope
	// An element was written between these offsets.
	start, end int64

	parent, previous, next, firstChild, firstAttr *node
}

// readTree reads all of a document, whose text stays in the scanner's window.
func readTree(in *scanner) (*node, error) {
	var spare []node
	root := &node{kind: xpath.RootNode}
	parent, last := root, (*node)(nil)
	add := func(n node, first **node) {
		if len(spare) == 0 {
			spare = make([]node, 16+min(in.offset()/16, 1000))
		}
		n.parent, n.previous, n.scope = parent, last, in.scope(len(in.open))
		spare[0] = n
		if last == nil {
			*first = &spare[0]
		} else {
			last.next = &spare[0]
		}
		last, spare = &spare[0], spare[1:]
	}
	var text []byte // of neighbouring text and CDATA, which are one node
	for {
		token, err := in.next()
		if err != nil || token == nil {
			return root, err
		}
		if chars, ok := token.(xml.CharData); ok {
			text = append(text, chars...)
			continue
		}
		if len(text) > 0 && parent != root {
			add(node{kind: xpath.TextNode, value: string(text)}, &parent.firstChild)
		}
		switch text = text[:0]; token := token.(type) {
		case xml.StartElement:
			add(node{kind: xpath.ElementNode, name: token.Name, start: in.start}, &parent.firstChild)
			parent, last = last, nil
			for _, attr := range slices.DeleteFunc(token.Attr, func(a xml.Attr) bool { _, declares := declaredPrefix(a.Name); return declares }) {
				add(node{kind: xpath.AttributeNode, name: attr.Name, value: attr.Value}, &parent.firstAttr)
			}
			last = nil
		case xml.EndElement:
			parent.end = in.offset()
			parent, last = parent.parent, parent
		case xml.Comment:
			add(node{kind: xpath.CommentNode, value: string(token)}, &parent.firstChild)
		}
	}
}

func (n *node) writeText(out *strings.Builder) {
	for child := n.firstChild; child != nil; child = child.next {
		if child.kind == xpath.TextNode {
			out.WriteString(child.value)
		}
		child.writeText(out)
	}
}

// navigator implements xpath.NodeNavigator.
type navigator struct{ root, at *node }

func (n *navigator) NodeType() xpath.NodeType  { return n.at.kind }
func (n *navigator) LocalName() string         { return n.at.name.Local }
func (n *navigator) Prefix() string            { return n.at.name.Space }
func (n *navigator) Copy() xpath.NodeNavigator { return &navigator{n.root, n.at} }
func (n *navigator) MoveToRoot()               { n.at = n.root }
func (n *navigator) MoveToParent() bool        { return n.move(n.at.parent) }
func (n *navigator) MoveToChild() bool         { return n.move(n.at.firstChild) }
func (n *navigator) MoveToNext() bool          { return !n.onAttribute() && n.move(n.at.next) }
func (n *navigator) MoveToPrevious() bool      { return !n.onAttribute() && n.move(n.at.previous) }
func (n *navigator) onAttribute() bool         { return n.at.kind == xpath.AttributeNode }

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool { return n.move(other.(*navigator).at) }

func (n *navigator) MoveToFirst() bool {
	return !n.onAttribute() && n.at.previous != nil && n.move(n.at.parent.firstChild)
}

func (n *navigator) MoveToNextAttribute() bool {
	if n.onAttribute() {
		return n.move(n.at.next)
	}
	return n.move(n.at.firstAttr)
}

func (n *navigator) move(to *node) bool {
	if to != nil {
		n.at = to
	}
	return to != nil
}

func (n *navigator) NamespaceURL() string {
	if n.Prefix() == "" && n.at.kind != xpath.ElementNode {
		return ""
	}
	return n.at.scope.lookUp(n.Prefix())
}

func (n *navigator) Value() string {
	if n.at.firstChild == nil {
		return n.at.value
	}
	var text strings.Builder
	n.at.writeText(&text)
	return text.String()
}
