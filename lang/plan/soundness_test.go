package plan_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

func TestUnsoundGraphsAreRefused(t *testing.T) {
	type parts struct {
		*graph.Graph
		sink, source, store, route *graph.Processor
		spare                      *graph.Service
	}
	raw := func(text string) json.RawMessage { return json.RawMessage(text) }
	for _, tc := range []struct {
		want  string
		spoil func(g parts)
	}{
		{"cannot name one", func(g parts) { g.Project = "a/b" }},
		{"compared with project default", func(g parts) { g.Project = "other" }},
		{"empty entry", func(g parts) { g.Processors[0] = nil }},
		{"empty entry", func(g parts) { g.Services[0] = nil }},
		{"defines it twice", func(g parts) { g.Processors = append(g.Processors, g.sink) }},
		{"is not an address", func(g parts) { g.sink.Address = "f.store#2" }},
		{`no type "put_moon"`, func(g parts) { g.sink.Type = "put_moon" }},
		{`no property "colour"`, func(g parts) { g.sink.Properties["colour"] = raw(`1`) }},
		{"mode is not a valid", func(g parts) { g.sink.Properties["mode"] = raw(`"other"`) }},
		{"batch is not a valid", func(g parts) { g.store.Properties["batch"] = raw(`0`) }},
		{"password is not a valid", func(g parts) { g.sink.Properties["password"] = raw(`[{"hunter2":1}]`) }},
		{"headers: the value is not a map", func(g parts) { g.sink.Properties["headers"] = raw(`"hunter2"`) }},
		{"database is not a valid", func(g parts) { g.store.Properties["database"] = raw(`null`) }},
		{"the property is required", func(g parts) { delete(g.store.Properties, "database") }},
		{"settings are not valid: routes", func(g parts) { g.route.Constants = nil }},
		{"constants that it reads are malformed", func(g parts) { g.route.Constants["param"] = raw(`[]`) }},
		{"has no known scheme", func(g parts) { g.spare.Properties["url"] = raw(`"bad:hunter2"`) }},
		{"see what `weir validate` says", func(g parts) { g.spare.Properties["url"] = raw(`"bad://a:hunter2\"@b"`) }},
		{"does not define before it", func(g parts) { g.spare.Properties["fallback"] = raw(`"service.main"`) }},
		{"does not define before it", func(g parts) { g.route.Reader = "service.none" }},
		{"takes a format service", func(g parts) { g.route.Reader = "service.main" }},
		{"takes a db service", func(g parts) { g.store.Properties["database"] = raw(`"service.readings"`) }},
		{"no reader for the bytes", func(g parts) { g.route.Reader = "" }},
		{"gives what store does not work on", func(g parts) { g.store.Writer = "service.readings" }},
		{"reads f.none.alarm", func(g parts) { g.sink.From[0].Processor = "f.none" }},
		{"reads f.triage.none", func(g parts) { g.sink.From[0].Relationship = "none" }},
		{"reads a relationship twice", func(g parts) { g.sink.From = append(g.sink.From, g.sink.From...) }},
		{"Nothing enters a source", func(g parts) { g.source.From = g.sink.From }},
		{"relationships are not those", func(g parts) { g.sink.Outputs = g.sink.Outputs[:1] }},
		{"relationships are not those", func(g parts) { g.sink.Outputs[0].Carries = "smoke" }},
		{"queue is not valid", func(g parts) { g.sink.Queue.MaxCount = -1 }},
		{"retry is not valid", func(g parts) { g.sink.Retry = graph.Retry{} }},
		{"schedule is not valid", func(g parts) { g.source.Schedule = graph.Schedule{} }},
		{"schedule is not valid", func(g parts) { g.sink.Schedule.Cron = "daily" }},
		{"concurrency is 1000000000", func(g parts) { g.sink.Concurrency = 1e9 }},
		{"removed block from", func(g parts) { g.Removed = []graph.Removal{{From: "", Fate: graph.Discard}} }},
		{"removed block from", func(g parts) { g.Removed = []graph.Removal{{From: "f.x", Fate: "burn"}} }},
		{"moved block from", func(g parts) { g.Moved = []graph.Move{{From: "f.x"}} }},
	} {
		c := newCluster(t, plant)
		g := c.compile(plant)
		spare := g.Services[slices.IndexFunc(g.Services, func(s *graph.Service) bool { return s.Address == "service.spare" })]
		tc.spoil(parts{g, g.Processors[0], g.Processors[1], g.Processors[2], g.Processors[3], spare})
		p, next := c.make(plan.Proposal{Graph: g})
		require.Contains(t, p.Text(false), tc.want)
		require.NotEmpty(t, p.Errors)
		require.Same(t, c.Graph, next)
		requireUnsaid(t, p, "hunter2")
	}

	p, _ := plan.Make(catalog, plan.Running{}, plan.Proposal{})
	require.NotEmpty(t, p.Errors)
}

// leavesOf lists a way to set each value inside decoded JSON.
func leavesOf(v any) (setters []func(any)) {
	switch v := v.(type) {
	case []any:
		for i := range v {
			setters = append(append(setters, func(to any) { v[i] = to }), leavesOf(v[i])...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			setters = append(append(setters, func(to any) { v[key] = to }), leavesOf(v[key])...)
		}
	}
	return setters
}

func TestDamagedProposalIsRefusedOrPlansSteadily(t *testing.T) {
	base := newCluster(t, plant)
	proposal := base.encode(base.compile(edited(plant, `"store" "store"`, `"store" "keep"`) + moved("f.store", "f.keep") + removed("f.x", "f.keep")))
	junk := rapid.SampledFrom([]any{nil, "", "x", "f.triage", "f", "service.main", "tag", "records", -1, 0, true, []any{}, []any{nil}, map[string]any{}})
	rapid.Check(t, func(t *rapid.T) {
		var document any
		require.NoError(t, json.Unmarshal([]byte(proposal), &document))
		setters := leavesOf(document)
		for range rapid.IntRange(1, 3).Draw(t, "faults") {
			setters[rapid.IntRange(0, len(setters)-1).Draw(t, "at")](junk.Draw(t, "junk"))
		}
		damaged, err := json.Marshal(document)
		require.NoError(t, err)
		g, err := graph.Decode(damaged)
		if err != nil {
			return
		}
		c := *base
		c.t, c.history = t, nil
		if p, _ := c.make(plan.Proposal{Graph: g}); len(p.Errors) == 0 {
			c.commit(plan.Proposal{Graph: g})
		}
	})
}
