package config

import (
	"regexp"
	"strings"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

// mention is a constant that a run-time expression may read. Without a name it is the whole scope.
type mention struct{ scope, name string }

// The pattern also matches inside string literals, which only adds a constant that is not read.
var mentionPattern = regexp.MustCompile(`(['".]?)\b(param|local|each)\b(?:\s*\??\.\s*(\w+)|\s*\[\s*['"](\w+)['"]\s*\])?`)

func mentionsIn(source string) []mention {
	if !strings.Contains(source, paramScope) && !strings.Contains(source, localScope) && !strings.Contains(source, eachScope) {
		return nil
	}
	var mentions []mention
	for _, match := range mentionPattern.FindAllStringSubmatch(source, -1) {
		if m := (mention{match[2], match[3] + match[4]}); m.name != "" || match[1] == "" {
			mentions = append(mentions, m)
		}
	}
	return mentions
}

// constants returns what a component's expressions see of param, local and each, and the
// same for the graph. It is only what they mention, so that a change to any other value
// leaves the component as it was.
func (c *compiler) constants(s *settings) (expression.Scope, graph.Constants) {
	wanted := map[string]map[string]bool{}
	for _, m := range s.mentions {
		if m.scope == paramScope {
			s.scope.body.usedParameters[m.name] = true
		}
		names := []string{m.name}
		// For a name that does not exist, the others are needed to suggest one.
		if s.scope.lookup(m.scope, m.name) == nil {
			if names = s.scope.names(m.scope); len(names) == 0 && m.scope == eachScope {
				continue
			}
		}
		if wanted[m.scope] == nil {
			wanted[m.scope] = map[string]bool{}
		}
		for _, name := range names {
			wanted[m.scope][name] = true
		}
	}
	if len(wanted) == 0 {
		return expression.Scope{}, nil
	}

	visible, stored := expression.Scope{Constants: map[string]*value.Object{}}, graph.Constants{}
	for _, scopeName := range sortedKeys(wanted) {
		object := &value.Object{}
		for _, name := range sortedKeys(wanted[scopeName]) {
			plain := c.read(s.scope.lookup(scopeName, name), s.block.header).plain()
			switch secret, known, usable := classify(plain); {
			case secret:
				visible.Hidden = append(visible.Hidden, scopeName+"."+name)
			case !known:
				object.Add(name, nil)
			case usable:
				object.Add(name, plain)
			}
		}
		visible.Constants[scopeName] = object
		stored[scopeName], _ = value.AppendJSON(nil, object) // it holds only what JSON has
	}
	return visible, stored
}

func classify(plain any) (secret, known, usable bool) {
	known, usable = true, true
	leaves(plain, func(leaf any) {
		switch leaf.(type) {
		case schema.Sensitive:
			secret = true
		case schema.Unknown:
			known = false
		case schema.ServiceReference, unusable:
			usable = false
		}
	})
	return secret, known, usable
}
