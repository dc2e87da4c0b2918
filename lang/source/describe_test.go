package source_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/source"
	"github.com/weir/weir/lang/source/gittest"
)

func TestDirtyGoesByWhatTheCompilerRead(t *testing.T) {
	read := []string{"main.hcl", "m/-odd [name].hcl", "linked/schema.json", "probed.txt", "ignored.txt", "absent.txt"}
	write := func(name, text string) func(*gittest.Repo) {
		return func(r *gittest.Repo) { r.Write("flows/"+name, text) }
	}
	remove := func(name string) func(*gittest.Repo) {
		return func(r *gittest.Repo) { require.NoError(t, os.Remove(filepath.Join(r.Dir, "flows", name))) }
	}
	for name, c := range map[string]struct {
		change func(*gittest.Repo)
		dirty  bool
	}{
		"data directory":       {write(".weir/lock", "x"), false},
		"output":               {write("out/a.csv", "x"), false},
		"saved plan":           {write("prod.plan", "x"), false},
		"consumed input":       {remove("data/a.csv"), false},
		"deleted test":         {remove("main.test.hcl"), false},
		"another project":      {write("../other/main.hcl", "x"), false},
		"converted line ends":  {func(r *gittest.Repo) { r.Git("config", "core.autocrlf", "true"); r.Write("flows/main.hcl", "a\r\n") }, false},
		"modified":             {write("main.hcl", "b\n"), true},
		"modified module":      {write("m/-odd [name].hcl", "b"), true},
		"staged":               {func(r *gittest.Repo) { r.Write("flows/main.hcl", "b\n"); r.Git("add", ".") }, true},
		"untracked":            {write("absent.txt", ""), true},
		"ignored":              {write("ignored.txt", "x"), true},
		"deleted source":       {remove("more.hcl"), true},
		"deleted in a module":  {remove("m/more.hcl"), true},
		"deleted after probed": {remove("probed.txt"), true},
		"behind a link":        {write("real/schema.json", "b"), true},
		"changed by a filter": {func(r *gittest.Repo) {
			r.Git("config", "filter.lower.clean", "tr A a")
			r.Write(".git/info/attributes", "main.hcl filter=lower")
			r.Write("flows/main.hcl", "A\n")
		}, true},
		"assumed unchanged": {func(r *gittest.Repo) {
			r.Git("update-index", "--assume-unchanged", "flows/main.hcl")
			r.Write("flows/main.hcl", "b\n")
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := gittest.New(t)
			r.Write("flows/real/schema.json", "a")
			if err := os.Symlink("real", filepath.Join(r.Dir, "flows/linked")); err != nil {
				t.Skip("links cannot be made here:", err)
			}
			commit := r.Commit("Add flows\n\nA body.", map[string]string{
				".gitignore": "ignored.txt", "flows/main.hcl": "a\n", "flows/more.hcl": "", "flows/main.test.hcl": "", "flows/probed.txt": "",
				"flows/m/-odd [name].hcl": "a", "flows/m/more.hcl": "", "flows/data/a.csv": "", "other/main.hcl": "",
			})
			c.change(r)
			origin, err := source.Describe(t.Context(), filepath.Join(r.Dir, "flows"), read)
			require.NoError(t, err)
			require.Equal(t, source.Origin{Commit: commit, Dir: "flows", Subject: "Add flows", Dirty: c.dirty}, origin)
		})
	}
}

func TestNoOriginWithoutACommit(t *testing.T) {
	r, outside := gittest.New(t), t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(outside))
	expectNone := func(dir string) {
		origin, err := source.Describe(t.Context(), dir, nil)
		require.NoError(t, err)
		require.Zero(t, origin)
	}
	expectNone(outside)
	expectNone(r.Dir)
	_, _, _, err := source.Checkout(t.Context(), outside, "main")
	require.ErrorContains(t, err, "not in a Git repository")

	r.Commit("First", nil)
	t.Setenv("PATH", outside)
	expectNone(r.Dir)
	_, _, _, err = source.Checkout(t.Context(), r.Dir, "main")
	require.ErrorIs(t, err, source.ErrNoGit)
}

func TestCheckoutGivesTheCommitByteForByte(t *testing.T) {
	r := gittest.New(t)
	files := map[string]string{"p/main.hcl": "one\r\n$Format:%H$\n\x00", "p/sub/é \"x\".txt": "", "p/hidden.hcl": "h", "p2/main.hcl": "no"}
	r.Commit("Add the files", files)
	first := r.Commit("Add attributes", map[string]string{".gitattributes": "main.hcl export-subst\nhidden.hcl export-ignore eol=crlf\n"})
	r.Git("tag", "--annotate", "--message", "A tag", "v1")
	r.Git("rm", "-r", "p")
	r.Commit("Delete the project", nil)
	r.Write("p2/main.hcl", "edited")
	before := r.Git("status", "--porcelain")

	for _, ref := range []string{"v1", "main~1", first[:8]} {
		dir, origin, cleanup, err := source.Checkout(t.Context(), filepath.Join(r.Dir, "p"), ref)
		require.NoError(t, err)
		require.Equal(t, source.Origin{Commit: first, Dir: "p", Subject: "Add attributes"}, origin)
		for _, name := range []string{"main.hcl", "sub/é \"x\".txt", "hidden.hcl"} {
			text, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			require.Equal(t, files["p/"+name], string(text))
		}
		cleanup()
		require.NoDirExists(t, dir)
	}
	require.Equal(t, before, r.Git("status", "--porcelain"))

	_, _, _, err := source.CheckoutDir(t.Context(), r.Dir, "main", "p")
	require.ErrorContains(t, err, `no files in the directory "p"`)
	_, _, _, err = source.CheckoutDir(t.Context(), r.Dir, "main", "../p")
	require.ErrorContains(t, err, "not a directory inside")
	for _, ref := range []string{"--all", "v2", "", "^main", "v1..main", "main:p2"} {
		_, _, _, err = source.Checkout(t.Context(), r.Dir, ref)
		require.ErrorContains(t, err, "has no commit", ref)
	}

	shallow := filepath.Join(t.TempDir(), "clone")
	r.Git("clone", "--depth=1", r.URL(), shallow)
	_, _, _, err = source.CheckoutDir(t.Context(), shallow, first, "p")
	require.ErrorContains(t, err, "--unshallow")
}
