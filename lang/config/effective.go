package config

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

// noteParameter keeps the effective value of a project's parameter, for plans to show.
func (c *compiler) noteParameter(p *parameter, result evaluated, origin string) {
	noted := graph.Parameter{Name: p.name, Sensitive: p.sensitive, Origin: origin}
	plain, printable := result.plain(), true
	leaves(plain, func(leaf any) {
		switch leaf := leaf.(type) {
		case schema.Sensitive:
			noted.Sensitive = true
			for _, part := range leaf {
				if part.Reference != "" {
					noted.Secrets = append(noted.Secrets, part.Reference)
				}
			}
		case schema.Unknown, schema.ServiceReference, unusable:
			printable = false
		}
	})
	slices.Sort(noted.Secrets)
	noted.Secrets = slices.Compact(noted.Secrets)
	if printable && !noted.Sensitive {
		noted.Value, _ = value.AppendJSON(nil, plain) // it holds only what JSON has
	}
	c.parameters = append(c.parameters, noted)
}

func (c *compiler) noteCredentials(written evaluated) {
	leaves(written.plain(), func(leaf any) {
		switch leaf := leaf.(type) {
		case string:
			c.credentials[leaf] = true
		case schema.Sensitive:
			for _, part := range leaf {
				c.credentials[part.Text] = true
			}
		}
	})
}

// shownParameters also hides those that serve as a password without being marked sensitive.
func (c *compiler) shownParameters() []graph.Parameter {
	for i, p := range c.parameters {
		var decoded any
		if json.Unmarshal(p.Value, &decoded) == nil && c.holdsCredential(decoded) {
			c.parameters[i].Value, c.parameters[i].Sensitive = nil, true
		}
	}
	return c.parameters
}

// holdsCredential looks for text that is a whole sensitive property, or the password in one.
func (c *compiler) holdsCredential(decoded any) bool {
	switch decoded := decoded.(type) {
	case []any:
		return slices.ContainsFunc(decoded, c.holdsCredential)
	case map[string]any:
		for _, item := range decoded {
			if c.holdsCredential(item) {
				return true
			}
		}
	case string:
		for text := range c.credentials {
			if decoded != "" && (text == decoded || strings.Contains(text, ":"+decoded+"@") ||
				strings.Contains(strings.ToLower(text), "password="+strings.ToLower(decoded))) {
				return true
			}
		}
	}
	return false
}
