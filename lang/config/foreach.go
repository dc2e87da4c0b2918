package config

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

// instances builds each instance of a block, and returns what a reference to the block
// gives: the one instance, or under for_each an object of them.
func (c *compiler) instances(b *block, s *scope, build func(*block, graph.Address, *scope) cty.Value) evaluated {
	var built []cty.Value
	keys, known := c.forEach(b, s, func(address graph.Address, inner *scope) {
		built = append(built, build(b, address, inner))
	})
	if !known {
		return unknown
	}
	if b.args["for_each"] == nil {
		return evaluated{value: built[0]}
	}
	byKey := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		byKey[key] = built[i]
	}
	return evaluated{value: cty.ObjectVal(byKey)}
}

// forEach visits each instance of a block, and returns their keys. If those are not known,
// it visits one instance with an unknown each, so that the block is still checked.
func (c *compiler) forEach(b *block, s *scope, visit func(graph.Address, *scope)) (keys []string, known bool) {
	address := s.address
	if b.kind == serviceBlock {
		address = address.Child(serviceScope)
	}
	address = address.Child(b.name)
	arg := b.args["for_each"]
	c.addresses.note(b, address, arg != nil)
	if arg == nil {
		visit(address, s)
		return nil, true
	}
	visitInstance := func(address graph.Address, key cty.Value, item evaluated) {
		c.addresses.note(b, address, false)
		inner := s.child()
		inner.set(eachScope, "key", evaluated{value: key})
		inner.set(eachScope, "value", item)
		visit(address, inner)
	}
	items, known := c.forEachItems(b, c.evaluate(arg.Expr, s))
	if !known {
		visitInstance(address.Instance("*"), cty.UnknownVal(cty.String), unknown)
		return nil, false
	}
	keys = sortedKeys(items)
	for _, key := range keys {
		visitInstance(address.Instance(key), cty.StringVal(key), items[key])
	}
	return keys, true
}

func (c *compiler) forEachItems(b *block, collection evaluated) (items map[string]evaluated, known bool) {
	v, at := collection.value, b.at("for_each")
	items = map[string]evaluated{}
	switch {
	case !v.IsKnown():
		return nil, false
	case isMapping(v):
		for key, item := range v.AsValueMap() {
			items[key] = evaluated{item, collection.layout.part(key)}
		}
	case isSequence(v):
		for _, item := range v.AsValueSlice() {
			if !item.IsKnown() {
				return nil, false
			}
			if item.IsNull() || item.Type() != cty.String {
				c.errorf(at, "Invalid for_each", "A list or set in for_each holds text only, but this one holds %s. "+
					"Make a map with { for x in ... : KEY => x }.", describe(item))
				return nil, false
			}
			if _, repeated := items[item.AsString()]; repeated {
				c.errorf(at, "Invalid for_each", "%q is in the list twice. Remove one, or wrap the list in toset().", item.AsString())
			}
			items[item.AsString()] = evaluated{value: item}
		}
	default:
		c.errorf(at, "Invalid for_each", "for_each takes a map, or a set or list of strings, but this is %s.", describe(v))
		return nil, false
	}
	for key := range items {
		if holdsSecret(key) {
			c.errorf(at, "Secret in a key", "The keys of for_each become addresses, which show everywhere. "+
				"Use plain keys, and put the secret in the value.")
			return nil, false
		}
	}
	return items, true
}

// describe names the type of a value for a message.
func describe(v cty.Value) string { return schema.Describe(evaluated{value: v}.plain()) }
