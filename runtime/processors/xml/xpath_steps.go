package xml

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// step is one step of a location path.
type step struct {
	axis       string
	test       func(*node) bool
	predicates []term
}

var axes = []string{
	"self", "child", "attribute", "parent", "descendant", "descendant-or-self", "ancestor", "ancestor-or-self",
	"following-sibling", "preceding-sibling", "following", "preceding",
}

func anyNode(*node) bool { return true }

func isName(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return unicode.IsLetter(first) || first == '_'
}

func isKindTest(token string) bool { return token == "node" || token == "text" || token == "comment" }

func startsStep(token string) bool {
	return isName(token) || token == "*" || token == "@" || token == "." || token == ".."
}

func (p *parser) step() step {
	s := step{axis: "child", test: anyNode}
	switch {
	case p.take(".") != "":
		return step{axis: "self", test: anyNode}
	case p.take("..") != "":
		return step{axis: "parent", test: anyNode}
	case p.take("@") != "":
		s.axis = "attribute"
	case p.peek(1) == "::":
		if s.axis = p.take(axes...); s.axis == "" {
			p.refuse("the axis %s is not supported", p.peek(0))
		}
		p.expect("::")
	}
	if !isName(p.peek(0)) && p.peek(0) != "*" {
		p.unexpected()
	}
	if name := p.take(p.peek(0)); !isKindTest(name) || p.take("(") == "" {
		s.test = p.nameTest(name, s.axis)
	} else if p.expect(")"); name != "node" {
		kind := map[string]nodeKind{"text": textNode, "comment": commentNode}[name]
		s.test = func(n *node) bool { return n.kind == kind }
	}
	s.predicates = p.predicates()
	return s
}

func (p *parser) nameTest(name, axis string) func(*node) bool {
	kind := elementNode
	if axis == "attribute" {
		kind = attributeNode
	}
	prefix, local, hasPrefix := strings.Cut(name, ":")
	if !hasPrefix {
		prefix, local = "", name
	}
	inSpace := func(n *node) bool { return name == "*" || n.name.Space == prefix }
	if uri, known := p.namespaces[prefix]; known {
		inSpace = func(n *node) bool { return n.namespace() == uri }
	} else if hasPrefix && prefix != "xml" && len(p.namespaces) > 0 {
		p.refuse("the prefix %s is not in namespaces", prefix)
	}
	return func(n *node) bool { return n.kind == kind && (local == "*" || n.name.Local == local) && inSpace(n) }
}

// from takes the step from each of some nodes.
func (s *step) from(e *evaluation, nodes []*node) (found []*node) {
	enough := -1
	if len(s.predicates) > 0 && s.predicates[0].position > 0 {
		enough = s.predicates[0].position
	}
	distinct := 0
	for _, n := range nodes {
		start := len(found)
		along(s.axis, n, func(candidate *node) bool {
			if e.spend(1); s.test(candidate) {
				found = append(found, candidate)
			}
			return len(found)-start != enough
		})
		// Axes overlap, so repeats are dropped before they pile up.
		if found = found[:start+len(e.filter(found[start:], s.predicates))]; len(found) > 2*distinct+1024 {
			found = inOrder(found)
			distinct = len(found)
		}
	}
	return inOrder(found)
}

// filter keeps, in place, the nodes that pass each predicate in turn.
func (e *evaluation) filter(nodes []*node, predicates []term) []*node {
	for _, predicate := range predicates {
		f := focus{evaluation: e, size: len(nodes)}
		nodes = slices.DeleteFunc(nodes, func(n *node) bool {
			f.node, f.position = n, f.position+1
			result := predicate.eval(f)
			if position, isNumber := result.(float64); isNumber {
				return position != float64(f.position)
			}
			return !truth(result)
		})
	}
	return nodes
}

// along visits the nodes of an axis, nearest first, until visit returns false.
func along(axis string, n *node, visit func(*node) bool) {
	chain := func(first *node, next func(*node) *node) {
		for at := first; at != nil && visit(at); {
			at = next(at)
		}
	}
	parent, next := func(n *node) *node { return n.parent }, func(n *node) *node { return n.next }
	switch axis {
	case "self":
		visit(n)
	case "child":
		chain(n.firstChild, next)
	case "attribute":
		chain(n.firstAttr, next)
	case "parent":
		chain(n.parent, func(*node) *node { return nil })
	case "ancestor":
		chain(n.parent, parent)
	case "ancestor-or-self":
		chain(n, parent)
	case "descendant":
		descend(n, visit)
	case "descendant-or-self":
		_ = visit(n) && descend(n, visit)
	case "following-sibling":
		if n.kind != attributeNode {
			chain(n.next, next)
		}
	case "preceding-sibling":
		if n.kind != attributeNode {
			chain(n.previous, func(n *node) *node { return n.previous })
		}
	case "following":
		following(n, visit)
	case "preceding":
		preceding(n, visit)
	}
}

func descend(n *node, visit func(*node) bool) bool {
	for child := n.firstChild; child != nil; child = child.next {
		if !visit(child) || !descend(child, visit) {
			return false
		}
	}
	return true
}

func following(n *node, visit func(*node) bool) {
	if n.kind == attributeNode {
		if n = n.parent; !descend(n, visit) {
			return
		}
	}
	for ; n != nil; n = n.parent {
		for sibling := n.next; sibling != nil; sibling = sibling.next {
			if !visit(sibling) || !descend(sibling, visit) {
				return
			}
		}
	}
}

func preceding(n *node, visit func(*node) bool) {
	if n.kind == attributeNode {
		n = n.parent
	}
	for n != nil && backwards(n.previous, visit) {
		n = n.parent
	}
}

// backwards visits a node and its earlier siblings, each after what is inside it.
func backwards(n *node, visit func(*node) bool) bool {
	for ; n != nil; n = n.previous {
		if !backwards(n.lastChild, visit) || !visit(n) {
			return false
		}
	}
	return true
}
