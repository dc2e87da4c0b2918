package schema

import (
	"maps"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/value"
)

// Hidden stands in for sensitive text wherever that would be shown.
const Hidden = "(sensitive)"

// Redacted returns a copy of a graph that can be shown: the literal text of sensitive
// properties is hidden, and their references to secrets stay.
func (c *Catalog) Redacted(g *graph.Graph) *graph.Graph {
	shown := &graph.Graph{Project: g.Project, Services: []*graph.Service{}, Processors: []*graph.Processor{}}
	for _, original := range g.Services {
		s := *original
		s.Properties = c.redacted(KindService, s.Type, s.Properties)
		shown.Services = append(shown.Services, &s)
	}
	for _, original := range g.Processors {
		p := *original
		p.Properties = c.redacted(KindProcessor, p.Type, p.Properties)
		shown.Processors = append(shown.Processors, &p)
	}
	return shown
}

func (c *Catalog) redacted(kind Kind, typeName string, props graph.Properties) graph.Properties {
	spec, ok := c.Lookup(kind, typeName)
	if !ok {
		return nil // there is no telling which are sensitive
	}
	props = maps.Clone(props)
	for _, p := range spec.Properties() {
		if encoded := props[p.Name]; p.Form == FormSecret && encoded != nil {
			// What does not parse becomes null, and what does can be written again.
			stored, _ := value.ParseJSON(string(encoded))
			if entries, ok := stored.(*value.Object); ok {
				hideText(entries.Values)
			}
			props[p.Name], _ = value.AppendJSON(nil, hideText(stored))
		}
	}
	return props
}

// hideText leaves objects alone: below the top of a property they are references.
func hideText(stored any) any {
	switch stored := stored.(type) {
	case string:
		return Hidden
	case []any:
		for i, item := range stored {
			stored[i] = hideText(item)
		}
	}
	return stored
}
