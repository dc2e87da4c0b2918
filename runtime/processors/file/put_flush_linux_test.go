package file

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/durable"
	"github.com/weir/weir/runtime/processors/processortest"
)

// pausedDelivery calls beforeFlush once the output is in put_file's buffer.
type pausedDelivery struct {
	*processortest.Delivery
	beforeFlush func()
}

func (d pausedDelivery) Write(w io.Writer, existing io.Reader, files ...*component.FlowFile) error {
	defer d.beforeFlush()
	return d.Delivery.Write(w, existing, files...)
}

// refuseWrites makes this process's descriptors of the files in a directory read-only.
func (p *project) refuseWrites(dir string) {
	descriptors, err := filepath.Glob("/proc/self/fd/*")
	require.NoError(p.t, err)
	for _, link := range descriptors {
		if path, err := os.Readlink(link); err == nil && isSameFile(filepath.Dir(path), p.path(dir)) {
			readOnly, err := os.Open(path)
			require.NoError(p.t, err)
			number, _ := strconv.Atoi(filepath.Base(link))
			require.NoError(p.t, syscall.Dup3(int(readOnly.Fd()), number, syscall.O_CLOEXEC))
			require.NoError(p.t, readOnly.Close())
		}
	}
}

func TestOneRecordIsDeliveredOnlyOnceFlushedSyncedAndClosed(t *testing.T) {
	for _, mode := range []string{conflictFail, conflictAppend} {
		for step, fault := range map[string]struct {
			beforeFlush func(*project)
			sync        func(*os.File) error
			message     string
		}{
			"flush": {func(p *project) { p.refuseWrites("out") }, (*os.File).Sync, "bad file descriptor"},
			"sync":  {func(*project) {}, func(*os.File) error { return syscall.EIO }, "input/output error"},
			"close": {func(*project) {}, (*os.File).Close, "already closed"},
		} {
			t.Run(mode+" "+step, func(t *testing.T) {
				p := newProject(t)
				disk := watchSyncs(p)
				sound := durable.Sync
				durable.Sync = func(file *os.File) error {
					if info, err := file.Stat(); err == nil && info.IsDir() {
						return sound(file)
					}
					return fault.sync(file)
				}
				d := processortest.NewDelivery(processortest.Records(t, "one", nil, `{"a":1}`))
				err := p.putter(byName, mode).Deliver(t.Context(), pausedDelivery{d, func() { fault.beforeFlush(p) }}, d.Batch)
				processortest.RequireUnavailable(t, err, fault.message)
				require.Empty(t, d.Delivered)
				require.Empty(t, d.Failed)
				if mode != conflictAppend {
					require.Empty(t, p.tree("out"))
				}

				durable.Sync = sound
				require.NoError(t, d.Attempt(t, p.putter(byName, mode)))
				require.Len(t, d.Delivered, 1)
				require.Equal(t, map[string]string{"out/one": `{"a":1}` + "\n"}, disk.afterCut(false))
			})
		}
	}
}
