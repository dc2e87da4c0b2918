package plan_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

// cluster keeps revisions as a server does, in their encoded form.
type cluster struct {
	plan.Running
	t       require.TestingT
	dir     string
	local   bool
	options config.Options
	history []*graph.Graph
}

func newCluster(t testing.TB, first string) *cluster {
	c := emptyCluster(t, t.TempDir())
	c.apply(first)
	return c
}

func emptyCluster(t require.TestingT, dir string) *cluster {
	return &cluster{t: t, dir: dir, Running: plan.Running{Cluster: "test", Holdings: map[graph.ID]plan.Holding{}}}
}

func (c *cluster) compile(text string) *graph.Graph {
	require.NoError(c.t, os.WriteFile(filepath.Join(c.dir, "main.hcl"), []byte(text), 0o600))
	project, diags := config.Load(c.dir, catalog, c.options)
	require.False(c.t, diags.HasErrors(), "%v\n%s", diags, text)
	return project.Graph
}

func (c *cluster) encode(g *graph.Graph) string {
	encoded, err := graph.Encode(g)
	require.NoError(c.t, err)
	return string(encoded)
}

func (c *cluster) stored(g *graph.Graph) *graph.Graph {
	decoded, err := graph.Decode([]byte(c.encode(g)))
	require.NoError(c.t, err)
	return decoded
}

// make returns the plan as a client reads it, and sees to it that the inputs stay as they are.
func (c *cluster) make(proposal plan.Proposal) (*plan.Plan, *graph.Graph) {
	before := c.encode(c.Graph) + c.encode(proposal.Graph)
	made, next := plan.Make(catalog, c.Running, proposal)
	require.Equal(c.t, before, c.encode(c.Graph)+c.encode(proposal.Graph))
	document, err := json.Marshal(made)
	require.NoError(c.t, err)
	var read plan.Plan
	require.NoError(c.t, json.Unmarshal(document, &read))
	require.Equal(c.t, made.Text(false), read.Text(false))
	return &read, next
}

func (c *cluster) plan(text string) *plan.Plan {
	p, _ := c.make(plan.Proposal{Graph: c.compile(text), Local: c.local})
	return p
}

// commit also checks that a second plan is empty.
func (c *cluster) commit(proposal plan.Proposal) *plan.Plan {
	p, next := c.make(proposal)
	require.Empty(c.t, p.Errors)
	c.Graph, c.Revision = c.stored(next), c.Revision+1
	c.history = append(c.history, c.Graph)
	again, _ := c.make(proposal)
	require.True(c.t, again.Empty() && len(again.Errors) == 0, "after\n%s\ncomes\n%s", p.Text(false), again.Text(false))
	return p
}

func (c *cluster) apply(text string) *plan.Plan {
	return c.commit(plan.Proposal{Graph: c.compile(text), Local: c.local})
}

func (c *cluster) rollback(revision uint64) *plan.Plan {
	return c.commit(plan.Proposal{Graph: c.history[revision-1], RollbackTo: revision})
}

func (c *cluster) ids() map[graph.Address]graph.ID {
	ids := map[graph.Address]graph.ID{}
	for _, p := range c.Graph.Processors {
		ids[p.Address] = p.ID()
	}
	return ids
}

func (c *cluster) fates() map[graph.ID]graph.Fate {
	fates := map[graph.ID]graph.Fate{}
	for _, r := range c.Graph.Retired {
		fates[r.ID] = r.Fate
	}
	return fates
}

func queued(count int64) plan.Holding {
	return plan.Holding{Queued: plan.Amount{Count: count, Size: count * 1000}}
}

// edited replaces pairs of texts, each of which has to be there.
func edited(text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			panic(pairs[i] + " is not in the project")
		}
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

const plant = `
parameter "alarm_level" { default = 70 }

service "csv" "readings" {
  fields = { id = "int", value = "float" }
}
service "db" "spare" { url = "db:spare" }
service "db" "main" {
  url      = "db://app:${secret("env:DB")}@host"
  fallback = service.spare
}

flow "f" {
  processor "source" "inbox" { directory = "in" }
  processor "listen" "web" { address = ":80" }
  processor "route" "triage" {
    from   = [inbox.success, web.success]
    reader = service.readings
    routes = { alarm = "record.value >= param.alarm_level", odd = "record.id % 2 == 1" }
    drop   = ["odd"]
  }
  processor "sink" "alarms" {
    from   = [triage.alarm]
    writer = "jsonl"
  }
  processor "store" "store" {
    from     = [triage.unmatched]
    database = service.main
  }
}
`
