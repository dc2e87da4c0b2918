package raftstate

import (
	"archive/zip"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func requireGraph(t *testing.T, m *Member, project string, number uint64, want string) {
	t.Helper()
	got, err := m.Graph(project, number)
	require.NoError(t, err)
	require.Equal(t, want, string(got))
}

// reopen goes through a snapshot, so that the tables are written and read.
func reopen(t *testing.T, m *Member, dir string) *Member {
	t.Helper()
	require.NoError(t, m.raft.Snapshot().Error())
	require.NoError(t, m.Close())
	m = open(t, dir)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

// The archive holds a snapshot and a log that format version 1 wrote. Never write it again.
func TestFormat1KeepsOpening(t *testing.T) {
	archive, err := zip.OpenReader("testdata/format-1.zip")
	require.NoError(t, err)
	defer func() { require.NoError(t, archive.Close()) }()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, archive))
	check := func(m *Member) {
		require.Equal(t, []string{"other", "plant"}, m.Projects())
		requireGraph(t, m, "plant", 2, "two")
		requireGraph(t, m, "plant", 3, "three")
		requireGraph(t, m, "other", 1, "first")
		_, err := m.Graph("plant", 1)
		require.ErrorIs(t, err, ErrNoRevision)
		require.Equal(t, "in the snapshot", string(m.Get("\xff")))
		require.Equal(t, "in the log", string(m.Get("k")))
	}
	m := open(t, dir)
	check(m)
	_, err = m.Apply(t.Context(), "plant", 3, Draft{Graph: []byte("four")})
	require.NoError(t, err)
	m = reopen(t, m, dir)
	check(m)
	requireGraph(t, m, "plant", 4, "four")
}

func TestHistoryKeepsTheLastGraphsCompressed(t *testing.T) {
	dir := t.TempDir()
	m := open(t, dir)
	graph := func(number uint64) string { return strings.Repeat("processor ", 1000) + strconv.FormatUint(number, 10) }
	for base := range uint64(keptGraphs + 2) {
		_, err := m.Apply(t.Context(), "plant", base, Draft{Graph: []byte(graph(base + 1)), By: "ci"})
		require.NoError(t, err)
	}
	m = reopen(t, m, dir)
	history := m.History("plant")
	require.Len(t, history, keptGraphs+2)
	require.Equal(t, Revision{Number: keptGraphs + 2, Time: history[0].Time, By: "ci"}, history[0])
	requireGraph(t, m, "plant", 3, graph(3))
	require.Less(t, len(m.history("plant").Graphs[0].Data), 200)
	for number, want := range map[uint64]string{2: "no longer kept", 0: "no revision 0", 500: "no revision 500"} {
		_, err := m.Graph("plant", number)
		require.ErrorIs(t, err, ErrNoRevision)
		require.ErrorContains(t, err, want)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var h history
	for number := range uint64(keptRevisions + 5) {
		h = h.with(Revision{Number: number + 1}, storedGraph{})
	}
	require.Len(t, h.Revisions, keptRevisions)
	require.Len(t, h.Graphs, keptGraphs)
	require.Equal(t, uint64(6), h.Revisions[0].Number)
}

func TestStoppedTokensAndIdentitySurvive(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	m := open(t, dir)
	require.NoError(t, m.SetStopped(ctx, "plant", []string{"c", "a", "b", "a"}, true))
	require.NoError(t, m.SetStopped(ctx, "plant", []string{"b", "unknown"}, false))
	token := Token{Name: "ci", Hash: "aa", Created: time.Unix(1, 0).UTC(), Expires: time.Unix(2, 0).UTC(), By: "admin"}
	require.NoError(t, m.CreateToken(ctx, token))
	require.ErrorIs(t, m.CreateToken(ctx, Token{Name: "ci", Hash: "bb"}), ErrTokenExists)
	require.NoError(t, m.CreateToken(ctx, Token{Name: "old", Hash: "cc"}))
	require.NoError(t, m.RevokeToken(ctx, "old"))
	require.ErrorIs(t, m.RevokeToken(ctx, "old"), ErrNoToken)
	id, err := m.ClusterID(ctx)
	require.NoError(t, err)
	require.NotEmpty(t, id)
	first := Authority{Key: []byte("first")}
	_, err = m.InitAuthority(ctx, first)
	require.NoError(t, err)

	m = reopen(t, m, dir)
	require.Equal(t, []string{"a", "c"}, m.Stopped("plant"))
	require.Empty(t, m.Stopped("other"))
	require.Equal(t, []Token{token}, m.Tokens())
	got, _ := m.TokenByHash("aa")
	require.Equal(t, token, got)
	_, found := m.TokenByHash("cc")
	require.False(t, found)
	authority, err := m.InitAuthority(ctx, Authority{Key: []byte("second")})
	require.NoError(t, err)
	require.Equal(t, first, authority)
	again, err := m.ClusterID(ctx)
	require.NoError(t, err)
	require.Equal(t, id, again)
}

func TestChangedReportsRevisionsButNotState(t *testing.T) {
	m := open(t, t.TempDir())
	changes := func(act func()) bool {
		changed := m.Changed()
		act()
		select {
		case <-changed:
			return true
		default:
			return false
		}
	}
	apply := func() { _, _ = m.Apply(t.Context(), "plant", 0, Draft{}) }
	require.True(t, changes(apply))
	require.False(t, changes(apply), "a stale apply changes nothing")
	require.True(t, changes(func() { _ = m.SetStopped(t.Context(), "plant", []string{"a"}, true) }))
	require.False(t, changes(func() { _ = m.Set(t.Context(), "k", []byte("v")) }))
	require.NoError(t, m.Close())
}
