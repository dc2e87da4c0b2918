package expression

import (
	"fmt"

	"github.com/expr-lang/expr/ast"

	"github.com/weir/weir/lang/value"
)

// loop is a function whose second argument is evaluated for each item, by expr's VM.
type loop struct {
	parsedAs string // expr's name for it
	// finish, if it is set, makes the result of a list that the VM maps: of the predicate's
	// values, or of [item, value] pairs. It also gets the arguments after the predicate.
	finish func(a arguments) (any, error)
	pairs  bool
	tests  bool // the predicate is a condition
}

func loopFunctions() []function {
	search := func(parsedAs string) *loop { return &loop{parsedAs: parsedAs, tests: true} }
	return []function{
		{signature: "all(list: list, test: predicate): bool", loop: search("all"),
			doc: "Whether every item passes.", example: `all([1, 2], # > 0) → true`},
		{signature: "any(list: list, test: predicate): bool", loop: search("any"),
			doc: "Whether some item passes.", example: `any([1, 2], # > 1) → true`},
		{signature: "none(list: list, test: predicate): bool", loop: search("none"),
			doc: "Whether no item passes.", example: `none([1, 2], # > 1) → false`},
		{signature: "one(list: list, test: predicate): bool", loop: search("one"),
			doc: "Whether exactly one item passes.", example: `one([1, 2], # > 1) → true`},
		{signature: "count(list: list, test: predicate): int", loop: search("count"),
			doc: "How many items pass.", example: `count([1, 2, 3], # > 1) → 2`},
		{signature: "filter(list: list, test: predicate): list", loop: search("filter"),
			doc: "The items that pass.", example: `filter([{n: 1}, {n: 5}], .n > 2) → [{"n":5}]`},
		{signature: "find(list: list, test: predicate): any", loop: search("find"),
			doc: "The first item that passes, or nil.", example: `find([1, 2, 3], # > 1) → 2`},
		{signature: "find_last(list: list, test: predicate): any", loop: search("findLast"),
			doc: "The last item that passes, or nil.", example: `find_last([1, 2, 3], # > 1) → 3`},
		{signature: "find_index(list: list, test: predicate): int", loop: search("findIndex"),
			doc: "The position of the first item that passes, or nil.", example: `find_index([1, 2, 3], # > 1) → 1`},
		{signature: "find_last_index(list: list, test: predicate): int", loop: search("findLastIndex"),
			doc: "The position of the last item that passes, or nil.", example: `find_last_index([1, 2, 3], # > 1) → 2`},
		{signature: "map(list: list, each: predicate): list", loop: &loop{parsedAs: "map"},
			doc: "A value for each item.", example: `map([5, 6], # * #index) → [0,6]`},
		{signature: "reduce(list: list, step: predicate, start: any): any", loop: &loop{parsedAs: "reduce"},
			doc: "Folds the items; `#acc` is the value so far.", example: `reduce([2, 3], #acc * #, 1) → 6`},
		{signature: "sum(list: list, each?: predicate): number", loop: &loop{parsedAs: "sum", finish: sum},
			doc: "The total, which is 0 for an empty list.", example: `sum([{price: 0.10}, {price: 0.20}], .price) → 0.30`},
		{signature: "sort_by(list: list, key: predicate, order?: order): list", loop: &loop{parsedAs: "sortBy", finish: sortPairs, pairs: true},
			doc: "Sorts by a key. Equal items keep their order.", example: `sort_by(['ab', 'c'], len(#)) → ["c","ab"]`},
		{signature: "group_by(list: list, key: predicate): object", loop: &loop{parsedAs: "groupBy", finish: groupPairs, pairs: true},
			doc: "The items under the text of their keys.", example: `group_by([1, 2, 3], # % 2) → {"1":[1,3],"0":[2]}`},
	}
}

func (c *compilation) loop(n ast.Node, f *function, written []ast.Node) term {
	list := c.require(c.lower(written[0]), listType, false)
	nodes := []ast.Node{call2(beginLoop, envNode(), list.node), c.loopBody(f, written[1:])}
	rest := c.lowerAll(written[min(2, len(written)):])
	if f.loop.finish == nil {
		for _, t := range rest {
			nodes = append(nodes, t.node)
		}
		return term{node: opaque(&ast.BuiltinNode{Name: f.loop.parsedAs, Arguments: nodes}), types: f.result}
	}
	mapped := term{written: written[0], node: opaque(&ast.BuiltinNode{Name: "map", Arguments: nodes}), types: listType}
	finish := function{run: f.loop.finish, result: f.result, parameters: append(f.parameters[:1:1], f.parameters[2:]...)}
	return c.invoke(n, &finish, append([]term{mapped}, rest...))
}

func (c *compilation) loopBody(f *function, written []ast.Node) ast.Node {
	c.loops, c.metered = append(c.loops, f.name), c.metered+1
	defer func() { c.loops, c.metered = c.loops[:len(c.loops)-1], c.metered-1 }()

	body := term{node: opaque(&ast.PointerNode{})}
	if len(written) > 0 {
		predicate := written[0]
		if wrapped, ok := predicate.(*ast.PredicateNode); ok {
			predicate = wrapped.Node
		}
		if body = c.lower(predicate); f.loop.tests {
			body = c.require(body, boolType, false)
		}
	}
	if f.loop.pairs {
		body = term{node: opaque(&ast.ArrayNode{Nodes: []ast.Node{opaque(&ast.PointerNode{}), body.node}})}
	}
	return c.meter(body).node
}

func beginLoop(env, list any) any {
	env.(*Env).spend(loopCost)
	return list
}

func (c *compilation) pointer(n *ast.PointerNode) term {
	t := term{node: opaque(&ast.PointerNode{Name: n.Name}), types: anyType}
	switch {
	case len(c.loops) == 0:
		return unknownTerm() // in a call that has been reported
	case n.Name == "index":
		t.types = intType
	case n.Name != "" && (n.Name != "acc" || c.loops[len(c.loops)-1] != "reduce"):
		return c.errorf(n.Location(), "Unknown name", "There is no #%s here. A loop has # and #index, and reduce also has #acc.", n.Name)
	}
	return t
}

func sum(a arguments) (any, error) {
	var total any = 0
	for i, item := range a.list(0) {
		if !typeOf(item).only(numberType) {
			return nil, fmt.Errorf("item %d is %s, not a number", i, describe(item))
		}
		var err error
		if total, err = value.Add(total, item); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func sortPairs(a arguments) (any, error) {
	sorted, err := sortedBy(a, func(pair any) any { return pair.([]any)[1] })
	for i, pair := range sorted {
		sorted[i] = pair.([]any)[0]
	}
	return sorted, err
}

func groupPairs(a arguments) (any, error) {
	groups, positions := &value.Object{}, map[string]int{}
	for i, pair := range a.list(0) {
		item := pair.([]any)[0]
		key, err := value.Text(pair.([]any)[1])
		if err != nil {
			return nil, fmt.Errorf("the key of item %d: %w", i, err)
		}
		if position, ok := positions[key]; ok {
			groups.Values[position] = append(groups.Values[position].([]any), item)
		} else {
			positions[key] = len(groups.Keys)
			groups.Add(key, []any{item})
		}
	}
	return groups, nil
}
