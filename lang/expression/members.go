package expression

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weir/weir/lang/value"
)

func (c *compilation) member(n *ast.MemberNode) term {
	if root, ok := n.Node.(*ast.IdentifierNode); ok && c.isRoot(root.Value) {
		t := c.rootMember(n, root)
		t.optional = n.Optional
		return t
	}
	return c.index(n, c.lower(n.Node), c.lower(n.Property))
}

// index lowers the member of an object or the item of a list. A missing one is nil.
func (c *compilation) index(n *ast.MemberNode, container, key term) term {
	if name, ok := key.value.(string); ok && container.attribute != nil {
		return c.errorf(spanOf(n), "Wrong type", "Attributes are text and have no members. For a name with a dot, write attr['%s.%s'].",
			*container.attribute, name)
	}
	keys := stringType | numberType
	switch container.types {
	case listType:
		keys = numberType
	case objectType:
		keys = stringType
	}
	if !c.fits(container, listType|objectType) || !c.fits(key, keys) {
		return unknownTerm()
	}
	optional := n.Optional || container.optional
	t := c.apply2(n, anyType, func(container, key any) any {
		if container == nil && optional {
			return nil
		}
		item, err := itemOf(n, container, key)
		return must(n, item, err)
	}, container, key)
	t.optional = optional
	return t
}

func itemOf(n *ast.MemberNode, container, key any) (any, error) {
	switch container := container.(type) {
	case *value.Object:
		name, ok := key.(string)
		if !ok {
			return nil, wrongValue(n.Property, key, stringType)
		}
		item, _ := container.Get(name)
		return item, nil
	case []any:
		if !typeOf(key).only(numberType) {
			return nil, fmt.Errorf("%s is a list, which is indexed by a number, not by %s", label(n.Node), describe(key))
		}
		i, err := value.AsInt(key)
		return itemAt(container, i), err
	case nil:
		return nil, fmt.Errorf("%s is missing or nil; ?. reads on through nil", label(n.Node))
	}
	return nil, wrongValue(n.Node, container, listType|objectType)
}

// itemAt counts a negative position from the end.
func itemAt(list []any, i int) any {
	if i < 0 {
		i += len(list)
	}
	if i < 0 || i >= len(list) {
		return nil
	}
	return list[i]
}

func (c *compilation) slice(n *ast.SliceNode) term {
	arguments := []term{c.lower(n.Node), constantTerm(0)}
	if n.From != nil {
		arguments[1] = c.lower(n.From)
	}
	if n.To != nil {
		arguments = append(arguments, c.lower(n.To))
	}
	f := *library()["slice"]
	f.passesNil = n.Optional || arguments[0].optional
	return c.invoke(n, &f, arguments)
}

func (c *compilation) list(n ast.Node, items []term) term {
	nodes, values := make([]ast.Node, len(items)), make([]any, len(items))
	for i, item := range items {
		nodes[i], values[i] = c.meter(item).node, item.value
	}
	if allConstant(items) {
		return c.fold(n, listType, func() any { return values })
	}
	return term{node: opaque(&ast.ArrayNode{Nodes: nodes}), types: listType, neverNil: true}
}

func allConstant(terms []term) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return !t.constant })
}

func (c *compilation) object(n *ast.MapNode) term {
	var keys, values []term
	seen := map[any]bool{}
	for _, written := range n.Pairs {
		pair := written.(*ast.PairNode)
		key := c.require(c.lower(pair.Key), stringType, false)
		if key.constant && seen[key.value] {
			return c.errorf(spanOf(pair.Key), "Repeated key", "The object already has the key %q.", key.value)
		}
		seen[key.value] = true
		keys, values = append(keys, key), append(values, c.lower(pair.Value))
	}
	return c.apply2(n, objectType, func(keys, values any) any {
		object, err := newObject(keys.([]any), values.([]any))
		return must(n, object, err)
	}, c.list(n, keys), c.list(n, values))
}

// newObject refuses a key that is repeated or is not text.
func newObject(keys, values []any) (*value.Object, error) {
	object := &value.Object{Keys: make([]string, len(keys)), Values: values}
	seen := make(map[string]bool, len(keys))
	for i, key := range keys {
		name, ok := key.(string)
		switch {
		case !ok:
			return nil, fmt.Errorf("a key must be text, not %s", describe(key))
		case seen[name]:
			return nil, fmt.Errorf("the key %q is repeated", shorten(name))
		}
		object.Keys[i], seen[name] = name, true
	}
	return object, nil
}
