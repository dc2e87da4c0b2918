package pull_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/lang/source"
	"github.com/weir/weir/lang/source/gittest"
	"github.com/weir/weir/runtime/builtin"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/node"
	"github.com/weir/weir/runtime/pull"
)

// rig is a real node that follows a real repository.
type rig struct {
	*testing.T
	repo     *gittest.Repo
	work     string
	config   pull.Config
	service  control.Service
	follower *pull.Follower
	log      bytes.Buffer
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, repo: gittest.New(t), work: t.TempDir()}
	require.NoError(t, os.Mkdir(filepath.Join(r.work, "in"), 0o755))
	n, err := node.Open(t.Context(), node.Options{WorkDir: r.work, DataDir: t.TempDir(), Definitions: builtin.Definitions(), Log: io.Discard})
	require.NoError(t, err)
	done := make(chan error)
	go func() { done <- n.Run(t.Context()) }()
	t.Cleanup(func() {
		require.NoError(t, <-done)
		require.NoError(t, n.Close())
	})
	r.service = n.Control
	r.config = pull.Config{Project: "plant", Repository: r.repo.URL(), Ref: "main", Dir: "./flows/", Environment: "prod", CacheDir: t.TempDir()}
	r.restart()
	return r
}

func (r *rig) restart() {
	var err error
	r.follower, err = pull.New(r.config, r.service, builtin.Catalog(), zerolog.New(&r.log))
	require.NoError(r, err)
}

func (r *rig) commit(body string) string {
	return r.repo.Commit("Change the flow", map[string]string{"flows/main.hcl": "project \"plant\" {}\nenvironment \"prod\" {}\n" + body})
}

func copyTo(dir string) string {
	return fmt.Sprintf(`flow "f" {
  processor "get_file" "in" {
    directory = "in"
    settle    = "1ms"
    every     = "20ms"
  }
  processor "put_file" "out" {
    from = [in.success]
    path = "%s/{{ attr.filename }}"
  }
}
`, dir)
}

func (r *rig) history() []control.Revision {
	history, err := r.service.History(r.Context(), "plant")
	require.NoError(r, err)
	return history
}

// expectRunning polls, and wants the commit to run without a problem.
func (r *rig) expectRunning(commit string) {
	r.Helper()
	status := r.follower.Poll(r.Context())
	require.Empty(r, status.Problem)
	require.Equal(r, commit, status.Commit)
	require.Equal(r, commit, r.history()[0].Source.Commit)
}

// expectRefusal polls several times, and wants no revision and one line in the log.
func (r *rig) expectRefusal(problem string) {
	r.Helper()
	revisions := len(r.history())
	r.log.Reset()
	for range 3 {
		require.Contains(r, r.follower.Poll(r.Context()).Problem, problem)
	}
	require.Equal(r, 1, strings.Count(r.log.String(), `"level":"warn"`), r.log.String())
	require.Len(r, r.history(), revisions)
}

func (r *rig) rollBack(to uint64) {
	ctx, proposal := control.WithCaller(r.Context(), "admin"), control.Proposal{RollbackTo: to}
	planned, err := r.service.Plan(ctx, "plant", proposal)
	require.NoError(r, err)
	_, err = r.service.Apply(ctx, "plant", control.Application{Proposal: proposal, Cluster: planned.Cluster, Base: planned.Base})
	require.NoError(r, err)
}

func (r *rig) eventually(holds func() bool) {
	r.Helper()
	require.Eventually(r, holds, 20*time.Second, 10*time.Millisecond)
}

func TestEachCommitTakesEffect(t *testing.T) {
	r := newRig(t)
	r.config.Every = 20 * time.Millisecond
	r.restart()
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() { r.follower.Run(ctx); close(stopped) }()
	defer func() { stop(); <-stopped }()

	r.eventually(func() bool { return strings.Contains(r.follower.Status().Problem, "no branch") })
	for _, name := range []string{"one", "two"} {
		commit := r.commit(copyTo(name))
		r.eventually(func() bool { return r.follower.Status().Commit == commit })
		require.NoError(t, os.WriteFile(filepath.Join(r.work, "in", name), nil, 0o644))
		r.eventually(func() bool {
			_, err := os.Stat(filepath.Join(r.work, name, name))
			return err == nil
		})
	}
	latest := r.history()[0]
	require.Equal(t, []any{uint64(2), "pull", "flows", "prod", "Change the flow"},
		[]any{latest.Number, latest.By, latest.Source.Dir, latest.Source.Environment, latest.Source.Subject})
}

func TestFaultyCommitsAreRefusedUntilMended(t *testing.T) {
	r := newRig(t)
	r.expectRunning(r.commit(copyTo("a")))

	r.commit(`flow "f" { nonsense = 1`)
	r.expectRefusal(filepath.Join("flows", "main.hcl") + " line 3")

	r.repo.Commit("Take another name", map[string]string{"flows/main.hcl": "project \"payroll\" {}\nenvironment \"prod\" {}\n" + copyTo("a")})
	r.expectRefusal(`holds the project "payroll"`)
	projects, err := r.service.Projects(t.Context())
	require.NoError(t, err)
	require.Len(t, projects, 1)

	r.repo.Git("mv", "flows", "elsewhere")
	r.repo.Commit("Move the project", nil)
	r.expectRefusal(`no files in the directory "flows"`)

	r.expectRunning(r.commit(copyTo("b")))
}

func TestARefusalThatMayPassIsTriedAgain(t *testing.T) {
	r := newRig(t)
	r.expectRunning(r.commit(copyTo("a")))

	commit := r.commit(copyTo("a") + `service "sql" "db" { url = secret("file:db_url") }`)
	r.expectRefusal("db_url")
	require.NoError(t, os.WriteFile(filepath.Join(r.work, "db_url"), []byte("sqlite:a.db"), 0o600))
	r.expectRunning(commit)

	const held = `flow "g" {
  processor "generate" "tick" { every = "1h" }
  processor "log" "held" {
    from    = [tick.success]
    enabled = false
  }
}`
	r.expectRunning(r.commit(copyTo("a") + held))
	queue := control.Selection{Address: "g.held", Holding: "queued"}
	r.eventually(func() bool {
		queued, err := r.service.FlowFiles(t.Context(), "plant", queue, 1)
		return err == nil && len(queued) > 0
	})
	commit = r.commit(copyTo("a") + strings.ReplaceAll(held, "held", "other"))
	r.expectRefusal("g.held")
	_, err := r.service.Purge(t.Context(), "plant", queue)
	require.NoError(t, err)
	r.expectRunning(commit)

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	commit = r.commit(copyTo("a") + strings.ReplaceAll(held, "held", "other") +
		fmt.Sprintf("\nflow \"h\" {\nprocessor \"listen_http\" \"in\" {\naddress = %q\ndrop = [\"success\"]\n}\n}", taken.Addr()))
	r.expectRefusal("cannot start")
	require.NoError(t, taken.Close())
	r.expectRunning(commit)
}

func TestRepositoriesThatAreAwayForAWhile(t *testing.T) {
	r := newRig(t)
	r.expectRunning(r.commit(copyTo("a")))
	library := gittest.New(t)
	library.Commit("Add a module", map[string]string{"main.hcl": `locals { a = 1 }`})
	r.commit(copyTo("b") + fmt.Sprintf("flow \"g\" {\nmodule \"m\" { source = \"git::%s\" }\n}", library.URL()))
	r.expectRefusal("Run weir get")

	_, diags := config.Get(t.Context(), filepath.Join(r.repo.Dir, "flows"), builtin.Catalog(), source.Cache{}, false)
	require.Empty(t, diags)
	commit := r.repo.Commit("Lock the module", nil)
	for _, away := range []*gittest.Repo{library, r.repo} {
		require.NoError(t, os.Rename(away.Dir, away.Dir+".away"))
		r.expectRefusal(away.URL())
		require.NoError(t, os.Rename(away.Dir+".away", away.Dir))
		r.expectRunning(commit)
	}
}

func TestARollbackStands(t *testing.T) {
	r := newRig(t)
	r.expectRunning(r.commit(copyTo("a")))
	second := r.commit(copyTo("b"))
	r.expectRunning(second)
	r.rollBack(1)
	r.expectRefusal("revision 3 by admin")
	r.restart()
	r.expectRefusal("weir rollback 2")
	r.rollBack(2)
	r.expectRunning(second)
}

func TestAMovedTagIsFollowed(t *testing.T) {
	r := newRig(t)
	r.config.Ref = "release"
	r.restart()
	first := r.commit(copyTo("a"))
	r.repo.Git("tag", "--annotate", "--message", "Release", "release")
	second := r.commit(copyTo("b"))
	r.expectRunning(first)
	r.repo.Git("tag", "--force", "release")
	r.expectRunning(second)
}

func TestEveryCommitIsAppliedOnceThroughForcePushesAndRestarts(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(5, 6))
	commit, seen := r.commit(copyTo("first")), map[string]bool{}
	for i := range 25 {
		switch random.IntN(5) {
		case 0:
			commit = r.commit(copyTo(fmt.Sprint("dir", i)))
		case 1:
			commit = r.repo.Commit(fmt.Sprint("Change nothing \x1b\xff", i), nil)
		case 2:
			r.repo.Git("checkout", "--orphan", "rewritten")
			commit = r.commit(copyTo(fmt.Sprint("dir", i)))
			r.repo.Git("branch", "-M", "main")
		case 3:
			// What a crash in the middle of a fetch leaves.
			_ = os.WriteFile(filepath.Join(r.config.CacheDir, "plant", "repository", "shallow.lock"), nil, 0o644)
			r.restart()
		}
		r.expectRunning(commit)
		seen[commit] = true
		require.Len(t, r.history(), len(seen))
	}
}

func TestSettings(t *testing.T) {
	sound := pull.Config{Project: "p", Repository: "https://me:hunter2@git.example.com/flows", CacheDir: t.TempDir()}
	follower, err := pull.New(sound, nil, nil, zerolog.Nop())
	require.NoError(t, err)
	require.Equal(t, control.PullStatus{Repository: "https://git.example.com/flows", Ref: "HEAD"}, follower.Status())
	for want, spoil := range map[string]func(*pull.Config){
		"cannot name a project": func(c *pull.Config) { c.Project = ".." },
		"a repository is":       func(c *pull.Config) { c.Repository = "ext::true" },
		"a ref is":              func(c *pull.Config) { c.Ref = "--all" },
		"inside the repository": func(c *pull.Config) { c.Dir = "/etc" },
	} {
		faulty := sound
		spoil(&faulty)
		require.ErrorContains(t, faulty.Check(), want)
	}
}

// slowNode lets something happen between a follower's fetch and its plan, once.
type slowNode struct {
	control.Service
	meanwhile func()
}

func (n *slowNode) Plan(ctx context.Context, project string, p control.Proposal) (*plan.Plan, error) {
	if meanwhile := n.meanwhile; meanwhile != nil {
		n.meanwhile = nil
		meanwhile()
	}
	return n.Service.Plan(ctx, project, p)
}

func TestNodesThatFollowOneRepositoryDoNotFight(t *testing.T) {
	r := newRig(t)
	config, slow := r.config, &slowNode{Service: r.service}
	config.CacheDir = t.TempDir()
	other, err := pull.New(config, slow, builtin.Catalog(), zerolog.New(&r.log))
	require.NoError(t, err)

	commit := r.commit(copyTo("first"))
	slow.meanwhile = func() { r.expectRunning(commit) }
	require.Empty(t, other.Poll(t.Context()).Problem)
	require.Len(t, r.history(), 1)

	r.commit(copyTo("overtaken"))
	const races = 5
	var race func()
	race = func() { // each time with a commit that the slow one has not seen, and one more for it
		commit = r.commit(copyTo(fmt.Sprint("won", len(r.history()))))
		r.expectRunning(commit)
		if len(r.history()) <= races {
			r.commit(copyTo("overtaken"))
			slow.meanwhile = race
		}
	}
	slow.meanwhile = race
	status := other.Poll(t.Context())
	require.Empty(t, status.Problem)
	require.Equal(t, commit, status.Commit)
	r.expectRunning(commit)
	require.Len(t, r.history(), 1+races)
	require.NotContains(t, r.log.String(), `"level":"warn"`)
}
