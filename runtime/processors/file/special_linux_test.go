package file

import (
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weir/weir/runtime/processors/processortest"
)

// heedPermissions makes the test's own thread subject to file modes even under root.
// The thread stays locked, so it ends with the test.
func heedPermissions(t *testing.T) {
	runtime.LockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var capabilities [2]unix.CapUserData
	require.NoError(t, unix.Capget(&header, &capabilities[0]))
	capabilities[0].Effective &^= 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_DAC_READ_SEARCH
	require.NoError(t, unix.Capset(&header, &capabilities[0]))
}

func (p *project) chmod(name string, mode os.FileMode) {
	require.NoError(p.t, os.Chmod(p.path(name), mode))
}

func TestSpecialFilesAndLinks(t *testing.T) {
	in := newInbox(t)
	in.write("elsewhere", "x")
	in.write("data/queue", "x")
	require.NoError(t, syscall.Mkfifo(in.path("in/pipe"), 0o666))
	for name, target := range map[string]string{
		"file": "../elsewhere", "up": "..", "loop": "loop", "dangling": "none", "own": "../data/queue", "topipe": "pipe",
	} {
		require.NoError(t, os.Symlink(target, in.path("in/"+name)))
	}
	require.Equal(t, []string{"file"}, in.names())
	in.config.Directory = "in/up/data"
	require.ErrorContains(t, in.poll(), "own data directory")

	for _, mode := range []string{conflictReplace, conflictAppend} {
		d := processortest.NewDelivery(named("", "x"))
		require.NoError(t, d.Attempt(t, in.putter("in/pipe", mode)))
		require.ErrorContains(t, d.Failed[d.Batch[0]], "not a regular file")
	}
}

func TestUnreadableFileIsReportedAndBlocksNothing(t *testing.T) {
	bothSizes(t, func(t *testing.T, content string) {
		heedPermissions(t)
		in := newInbox(t)
		in.write("in/sub/read", "x")
		require.Len(t, in.names(), 1)
		in.write("in/a", content)
		in.write("in/b", "x")
		in.chmod("in/a", 0)
		in.chmod("in/sub", 0)
		err := in.poll()
		require.ErrorContains(t, err, "in/a: permission denied")
		require.ErrorContains(t, err, "in/sub: permission denied")
		require.Len(t, in.Take(), 1)
		in.chmod("in/a", 0o600)
		in.chmod("in/sub", 0o700)
		require.Equal(t, []string{"a"}, in.names())
	})
}

func TestFailedDeleteIsRetriedWithoutReadingAgain(t *testing.T) {
	heedPermissions(t)
	in := newInbox(t)
	in.config.After = "delete"
	in.write("in/a", "x")
	in.chmod("in", 0o500)
	for range 2 {
		require.ErrorContains(t, in.poll(), "still to delete")
	}
	in.chmod("in", 0o700)
	in.requireEachOnce("x")
}

func TestDeniedPermissionKeepsTheDataQueued(t *testing.T) {
	heedPermissions(t)
	for _, mode := range []string{conflictFail, conflictAppend} {
		p, d := newProject(t), processortest.NewDelivery(named("a", "x"))
		require.NoError(t, os.Mkdir(p.path("out"), 0o500))
		processortest.RequireUnavailable(t, d.Attempt(t, p.putter(byName, mode)), "permission denied")
		p.chmod("out", 0o700)
		require.NoError(t, d.Attempt(t, p.putter(byName, mode)))
		require.Equal(t, map[string]string{"a": "x"}, p.tree("out"))
	}
}

func TestMoveToAnotherFileSystem(t *testing.T) {
	dir, err := os.MkdirTemp("/dev/shm", "weir-test-")
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	in := newInbox(t)
	in.config.After, in.config.MoveTo = afterMove, dir
	in.write("in/sub/a", "x")
	require.Len(t, in.names(), 1)
	require.Empty(t, in.tree("in"))
	require.Equal(t, map[string]string{"sub/a": "x"}, (&project{t: t, dir: dir}).tree("."))
}
