package source_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/source"
	"github.com/weir/weir/lang/source/gittest"
)

func TestEveryKindOfRefResolves(t *testing.T) {
	r := gittest.New(t)
	first := r.Commit("One", map[string]string{"a": "1"})
	r.Git("tag", "--annotate", "--message", "One", "v1")
	r.Git("tag", "both")
	r.Git("branch", "feature/main")
	second := r.Commit("Two", map[string]string{"a": "2"})
	r.Git("branch", "both")
	for ref, want := range map[string]string{
		"": second, "main": second, "v1": first, "feature/main": first, "refs/tags/both": first, "refs/heads/both": second, first: first, first[:7]: first,
	} {
		commit, err := source.Mirror{URL: r.URL(), Dir: t.TempDir()}.Resolve(t.Context(), ref)
		require.NoError(t, err, ref)
		require.Equal(t, want, commit, ref)
	}
	for ref, want := range map[string]string{"both": "both a branch and a tag", "v2": "no branch, tag or commit", "abcdef0": "no branch", "v*": "a ref is"} {
		_, err := source.Mirror{URL: r.URL(), Dir: t.TempDir()}.Resolve(t.Context(), ref)
		require.ErrorContains(t, err, want, ref)
	}
}

// The server speaks Git's plain protocol, which has no shallow fetch and no fetch by id.
func TestCredentialsComeFromTheUsersGit(t *testing.T) {
	r := gittest.New(t)
	old := r.Commit("One", map[string]string{"p/a": "1"})
	r.Commit("Two", map[string]string{"p/a": "2"})
	r.Git("update-server-info")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(filepath.Join(r.Dir, ".git"))).ServeHTTP(w, request)
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")
	t.Setenv("GIT_ASKPASS", "")
	as := func(user string) string { return strings.Replace(server.URL, "//", "//"+user+"@", 1) }

	for _, url := range []string{server.URL, as("t0ken"), as("me:t0ken")} {
		_, err := source.Mirror{URL: url, Dir: t.TempDir()}.Resolve(t.Context(), "main")
		require.ErrorContains(t, err, "cannot reach "+server.URL)
		require.NotContains(t, err.Error(), "t0ken")
	}

	store := filepath.Join(t.TempDir(), "credentials")
	require.NoError(t, os.WriteFile(store, []byte(as("me:hunter2")+"\n"), 0o600))
	t.Setenv("GIT_CONFIG_GLOBAL", store+".config")
	r.Git("config", "--global", "credential.helper", "store --file='"+filepath.ToSlash(store)+"'")
	into := t.TempDir()
	origin, err := source.Mirror{URL: server.URL, Dir: t.TempDir()}.Export(t.Context(), old, "p", into)
	require.NoError(t, err)
	require.Equal(t, source.Origin{Commit: old, Dir: "p", Subject: "One"}, origin)
	text, err := os.ReadFile(filepath.Join(into, "a"))
	require.NoError(t, err)
	require.Equal(t, "1", string(text))
}

func TestARemoteThatHangsIsGivenUp(t *testing.T) {
	gittest.New(t)
	t.Setenv("no_proxy", "*")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hungUp := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		cancel()
		select {
		case <-request.Context().Done():
			close(hungUp)
		case <-time.After(10 * time.Second):
		}
	}))
	_, err := source.Mirror{URL: server.URL, Dir: t.TempDir()}.Resolve(ctx, "main")
	require.ErrorIs(t, err, context.Canceled)
	server.Close()
	select {
	case <-hungUp:
	default:
		t.Fatal("git's helper was left running")
	}
}

func TestProcessesShareTheCache(t *testing.T) {
	r := gittest.New(t)
	r.Commit("One", map[string]string{"b/c.txt": "x\r\n", "a.hcl": ""})
	repository := source.Repository{URL: r.URL()}
	pin, err := source.Cache{}.Pin(t.Context(), repository)
	require.NoError(t, err)
	require.Equal(t, "sha256:318f7f326e8ea14fb6d552ea5f3d489ef96a934af214606ad4e25c8aa3942d4e", pin.Hash, "lock files hold this hash")

	cache, errs := source.Cache{Dir: t.TempDir()}, make([]error, 4)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { _, errs[i] = cache.Open(t.Context(), repository, pin) })
	}
	group.Wait()
	require.Equal(t, make([]error, len(errs)), errs)
	left, err := os.ReadDir(filepath.Join(cache.Dir, "modules"))
	require.NoError(t, err)
	require.Len(t, left, 1)
}

func TestAHooksRepositoryIsLeftAlone(t *testing.T) {
	r, other := gittest.New(t), gittest.New(t)
	commit := r.Commit("One", map[string]string{"main.hcl": ""})
	t.Setenv("GIT_DIR", filepath.Join(other.Dir, ".git"))
	origin, err := source.Describe(t.Context(), r.Dir, []string{"main.hcl"})
	require.NoError(t, err)
	require.Equal(t, source.Origin{Commit: commit, Subject: "One"}, origin)
}
