package plan

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/password"
	"github.com/weir/weir/lang/value"
)

// compareParameters lists the effective values. Literals are passwords that a parameter may
// have supplied without being marked as sensitive.
func (m *planner) compareParameters(literals []string) {
	passwords := strings.Join(literals, password.Gap)
	shown := func(p graph.Parameter, hide bool) graph.Parameter {
		if hide || p.Sensitive || givesAway(parse(p.Value), passwords) {
			p.Value, p.Sensitive = nil, true
		}
		return p
	}
	unpaired := map[string]graph.Parameter{}
	for _, p := range m.old.Parameters {
		unpaired[p.Name] = p
	}
	for _, p := range m.next.Parameters {
		entry := Parameter{Parameter: shown(p, false)}
		was, paired := unpaired[p.Name]
		delete(unpaired, p.Name)
		switch {
		case !paired:
			entry.Action = Add
		case !bytes.Equal(was.Value, p.Value) && !bytes.Equal(encode(parse(was.Value)), encode(parse(p.Value))),
			!slices.Equal(was.Secrets, p.Secrets):
			entry.Action = Update
		}
		if paired && (entry.Action == Update || was.Origin != p.Origin) {
			entry.Was = new(shown(was, entry.Sensitive))
		}
		m.plan.Parameters = append(m.plan.Parameters, entry)
	}
	for name, was := range unpaired {
		m.plan.Parameters = append(m.plan.Parameters, Parameter{graph.Parameter{Name: name}, Remove, new(shown(was, false))})
	}
	slices.SortStableFunc(m.plan.Parameters, func(a, b Parameter) int { return cmp.Compare(a.Name, b.Name) })
}

func givesAway(v any, passwords string) bool {
	switch v := v.(type) {
	case string:
		return v != "" && strings.Contains(passwords, v) || password.Written(v)
	case int:
		return slices.Contains(strings.Split(passwords, password.Gap), string(encode(v)))
	case *value.Object:
		return givesAway(v.Values, passwords)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return givesAway(item, passwords) })
	}
	return false
}
