package xml

import (
	"encoding/xml"
	"slices"
)

type nodeKind int

const (
	rootNode nodeKind = iota
	elementNode
	attributeNode
	textNode
	commentNode
)

// node is a node of XPath's model. An attribute is one too, in a list of its own.
type node struct {
	kind  nodeKind
	name  xml.Name // with its prefix as Space
	value string
	scope *scope
	// order is its place in the document.
	order int
	// An element was written between these offsets.
	start, end int64

	parent, previous, next, firstChild, lastChild, firstAttr *node
}

func (n *node) namespace() string {
	if n.name.Space == "" && n.kind != elementNode {
		return ""
	}
	return n.scope.lookUp(n.name.Space)
}

// readTree reads all of a document, whose text stays in the scanner's window.
func readTree(in *scanner) (*node, error) {
	var spare []node
	root := &node{kind: rootNode}
	parent, last, count := root, (*node)(nil), 0
	add := func(n node, first **node) {
		if len(spare) == 0 {
			spare = make([]node, 16+min(in.offset()/16, 1000))
		}
		count++
		n.parent, n.previous, n.scope, n.order = parent, last, in.scope(len(in.open)), count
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
			add(node{kind: textNode, value: string(text)}, &parent.firstChild)
		}
		switch text = text[:0]; token := token.(type) {
		case xml.StartElement:
			add(node{kind: elementNode, name: token.Name, start: in.start}, &parent.firstChild)
			parent, last = last, nil
			for _, attr := range slices.DeleteFunc(token.Attr, func(a xml.Attr) bool { _, declares := declaredPrefix(a.Name); return declares }) {
				add(node{kind: attributeNode, name: attr.Name, value: attr.Value}, &parent.firstAttr)
			}
			last = nil
		case xml.EndElement:
			parent.end, parent.lastChild = in.offset(), last
			parent, last = parent.parent, parent
		case xml.Comment:
			add(node{kind: commentNode, value: string(token)}, &parent.firstChild)
		}
	}
}
