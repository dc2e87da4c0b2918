package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/source"
	"github.com/weir/weir/lang/source/gittest"
)

const leafModule = "processor \"source\" \"in\" {\ndirectory = file(\"${path.module}/name.txt\")\ndrop = [\"success\"]\n}"

func calling(text string) string { return fmt.Sprintf("module \"m\" { source = %q }\n", text) }

func projectCalling(t *testing.T, text string) string {
	return writeProject(t, map[string]string{"main.hcl": "flow \"f\" {\n" + calling(text) + "}"})
}

func get(t *testing.T, dir string, upgrade bool) *config.Locking {
	t.Helper()
	result, diags := config.Get(t.Context(), dir, catalog, source.Cache{}, upgrade)
	require.Empty(t, diags)
	return result
}

func problemsOf(dir string) error {
	if _, diags := config.Load(dir, catalog, config.Options{}); diags.HasErrors() {
		return diags
	}
	return nil
}

func editLock(t *testing.T, dir string, edit func(string) string) {
	name := filepath.Join(dir, source.LockFile)
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(name, []byte(edit(string(text))), 0o644))
}

func TestNestedGitModulesAreTheSameOnEveryMachine(t *testing.T) {
	inner, outer := gittest.New(t), gittest.New(t)
	inner.Commit("Add the leaf", map[string]string{"main.hcl": leafModule + "\nparameter \"unused\" { default = 1 }", "name.txt": "deep"})
	inner.Git("tag", "--annotate", "--message", "One", "v1")
	outer.Commit("Add two", map[string]string{"a/main.hcl": calling("../b"), "b/main.hcl": calling("git::" + inner.URL() + "?ref=v1")})
	dir := projectCalling(t, "git::"+outer.URL()+"//a")
	require.ErrorContains(t, problemsOf(dir), "Run weir get")
	require.Len(t, get(t, dir, false).Modules, 2)

	var revisions []string
	for range 2 {
		t.Setenv("WEIR_CACHE_DIR", t.TempDir())
		project, diags := config.Load(dir, catalog, config.Options{})
		require.Empty(t, diags)
		require.Equal(t, []string{"main.hcl", source.LockFile}, project.Read)
		require.Equal(t, graph.Address("f.m.m.m.in"), project.Graph.Processors[0].Address)
		require.JSONEq(t, `"deep"`, string(project.Graph.Processors[0].Properties["directory"]))
		revision, err := graph.Encode(project.Graph)
		require.NoError(t, err)
		revisions = append(revisions, string(revision))

		inner.Commit("Change the leaf", map[string]string{"name.txt": "moved"})
		inner.Git("tag", "--force", "v1")
	}
	require.Equal(t, revisions[0], revisions[1])
}

func TestGetFindsModulesThatNoEnvironmentInstantiates(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Add", map[string]string{"main.hcl": leafModule, "name.txt": ""})
	inEmptyFlow := writeProject(t, map[string]string{"main.hcl": "flow \"f\" {\nfor_each = []\n" + calling("git::"+r.URL()) + "}"})
	require.Len(t, get(t, inEmptyFlow, false).Modules, 1)
	moduleAlone := writeProject(t, map[string]string{"main.hcl": calling("git::" + r.URL())})
	require.Len(t, get(t, moduleAlone, false).Modules, 1)
}

func TestHashesAreChecked(t *testing.T) {
	r := gittest.New(t)
	first := r.Commit("One", map[string]string{"main.hcl": leafModule, "name.txt": "one"})
	second := r.Commit("Two", map[string]string{"name.txt": "two"})
	for name, c := range map[string]struct {
		tamper func(dir, cached string, pin source.Pin)
		want   string
	}{
		"file in the cache": {func(_, cached string, _ source.Pin) {
			require.NoError(t, os.WriteFile(filepath.Join(cached, "name.txt"), []byte("2"), 0o644))
		}, "in the cache has been changed"},
		"file added to the cache": {func(_, cached string, _ source.Pin) {
			require.NoError(t, os.WriteFile(filepath.Join(cached, "more.hcl"), nil, 0o644))
		}, "in the cache has been changed"},
		"hash in the lock": {func(dir, _ string, pin source.Pin) {
			editLock(t, dir, strings.NewReplacer(pin.Hash, "sha256:"+strings.Repeat("0", 64)).Replace)
		}, "does not match the hash in weir.lock.hcl"},
		"commit in the lock": {func(dir, _ string, _ source.Pin) {
			editLock(t, dir, strings.NewReplacer(second, first).Replace)
		}, "does not match the hash in weir.lock.hcl"},
	} {
		cache, dir := t.TempDir(), projectCalling(t, "git::"+r.URL())
		t.Setenv("WEIR_CACHE_DIR", cache)
		pin := get(t, dir, false).Modules[0].Pin
		cached, err := filepath.Glob(filepath.Join(cache, "modules", "*"))
		require.NoError(t, err)
		require.Len(t, cached, 1)
		c.tamper(dir, cached[0], pin)
		require.ErrorContains(t, problemsOf(dir), c.want, name)
		_, diags := config.Get(t.Context(), dir, catalog, source.Cache{}, false)
		require.ErrorContains(t, diags, c.want, name)
	}
}

func TestLockFilesAsPeopleLeaveThem(t *testing.T) {
	r := gittest.New(t)
	r.Commit("One", map[string]string{"main.hcl": leafModule, "name.txt": ""})
	dir := projectCalling(t, "git::"+r.URL())
	for name, c := range map[string]struct {
		edit func(string) string
		want string
	}{
		"CRLF and UTF-16": {edit: func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return text
		}},
		"merged by union": {edit: func(text string) string { return text + text }},
		"in conflict":     {func(text string) string { return "<<<<<<< HEAD\n" + text + "=======\n>>>>>>> other\n" }, "merge conflict"},
		"cut short":       {func(text string) string { return text[:len(text)-9] }, "Damaged lock file"},
		"an option":       {strings.NewReplacer(`commit = "`, `commit = "--`).Replace, "whole id"},
	} {
		require.NoError(t, os.RemoveAll(filepath.Join(dir, source.LockFile)))
		get(t, dir, false)
		if editLock(t, dir, c.edit); c.want == "" {
			require.NoError(t, problemsOf(dir), name)
			require.False(t, get(t, dir, false).Changed, name)
			continue
		}
		require.ErrorContains(t, problemsOf(dir), c.want, name)
		_, diags := config.Get(t.Context(), dir, catalog, source.Cache{}, false)
		require.ErrorContains(t, diags, c.want, name)
		require.True(t, get(t, dir, true).Changed, name)
		require.NoError(t, problemsOf(dir), name)
	}
}

func TestGitModulesStayInsideTheirRepository(t *testing.T) {
	r, outside := gittest.New(t), writeProject(t, map[string]string{"key": "private"})
	for name, text := range map[string]string{"escapes/main.hcl": leafModule, "inside/main.hcl": leafModule, "shared.txt": "fine"} {
		r.Write(name, text)
	}
	if err := os.Symlink(filepath.Join(outside, "key"), filepath.Join(r.Dir, "escapes/name.txt")); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	require.NoError(t, os.Symlink("../shared.txt", filepath.Join(r.Dir, "inside/name.txt")))
	r.Commit("Add", map[string]string{"climbs/main.hcl": calling("../../std/mask_fields"), "loops/main.hcl": calling("git::" + r.URL() + "//loops")})
	locked := projectCalling(t, "git::"+r.URL()+"//inside")
	get(t, locked, false)
	require.NoError(t, problemsOf(locked))

	for subdir, want := range map[string]string{
		"escapes": "path escapes", "climbs": "outside the repository", "loops": "Recursive module", "absent": "Cannot read the module", "../up": "inside the repository",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(locked, "main.hcl"), []byte("flow \"f\" {\n"+calling("git::"+r.URL()+"//"+subdir)+"}"), 0o644))
		require.ErrorContains(t, problemsOf(locked), want, subdir)
		require.NotContains(t, problemsOf(locked).Error(), ".weir/modules", subdir)
	}
}

func TestCredentialsInASourceAreNeverShown(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Add", map[string]string{"main.hcl": leafModule, "name.txt": "", "broken/main.hcl": "a = 1"})
	const url = "https://me:hunter2@git.example.com/lib"
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url."+r.URL()+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", url)
	for _, text := range []string{
		"git::" + url, "git::" + url + "?ref=absent", "git::" + url + "//absent", "git::" + url + "//broken", "git::" + url + "?depth=1",
		"git::" + url + "/absent", url, "git::https://hunter2@git.example.com/", "git::https://me:a/b hunter2@git.example.com/",
		"git::https://me:a//hunter2@git.example.com/", "git::https://me:12/hunter2@git.example.com/", "git::https://me:a?ref=hunter2@git.example.com/",
	} {
		dir := projectCalling(t, text)
		project, diags := config.Load(dir, catalog, config.Options{})
		require.True(t, diags.HasErrors(), text)
		result, _ := config.Get(t.Context(), dir, catalog, source.Cache{}, false)
		require.Equal(t, text == "git::"+url, result.Changed, text)
		lock, _ := os.ReadFile(filepath.Join(dir, source.LockFile))
		shown, err := json.Marshal([]any{project.Files.Reports(diags), result, string(lock)})
		require.NoError(t, err)
		require.NotContains(t, string(shown), "hunter2", text)
	}
}

func TestAnLFSPointerIsNotTakenForItsFile(t *testing.T) {
	dir := writeProject(t, map[string]string{"main.hcl": `locals { a = file("a") }`, "a": "version https://git-lfs.github.com/spec/v1\nsize 1\n"})
	require.ErrorContains(t, problemsOf(dir), "Git LFS pointer")
}
