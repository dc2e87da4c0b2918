// Package route holds the processors that choose a relationship by conditions.
package route

import (
	"fmt"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

const unmatched = "unmatched"

// matchesOnStack is how many routes can match without an allocation.
const matchesOnStack = 8

func relationshipsOf(routes component.Expressions) []schema.Relationship {
	all := make([]schema.Relationship, len(routes))
	for i, route := range routes {
		all[i].Name = route.Key
	}
	return all
}

// appendMatches appends every route whose condition holds, or unmatched. It tries them
// all first, so that nothing is both routed and failed.
func appendMatches(names []string, routes component.Expressions, env *expression.Env) ([]string, error) {
	for _, route := range routes {
		holds, err := route.Value.Bool(env)
		if err != nil {
			return nil, fmt.Errorf("route %s: %w", route.Key, err)
		}
		if holds {
			names = append(names, route.Key)
		}
	}
	if len(names) == 0 {
		names = append(names, unmatched)
	}
	return names, nil
}
