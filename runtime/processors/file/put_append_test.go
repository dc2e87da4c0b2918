package file

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/processortest"
)

func TestAppendTornAtAnyByteIsCompleted(t *testing.T) {
	for before, want := range map[string]string{
		"":       "{\"n\":1}\n{\"n\":2}\n",
		"line\n": "line\n{\"n\":1}\n{\"n\":2}\n",
	} {
		p := newProject(t)
		p.write("out/log", before)
		d := processortest.NewDelivery(processortest.Records(t, "a", nil, `{"n":1}`), processortest.Records(t, "b", nil, `{"n":2}`))
		put := p.putter("out/log", conflictAppend)
		require.NoError(t, d.Attempt(t, put))
		require.Equal(t, want, p.tree("out")["log"])
		for cut := len(before); cut <= len(want); cut++ {
			p.write("out/log", want[:cut])
			require.NoError(t, d.Attempt(t, put))
			require.Equal(t, want, p.tree("out")["log"])
			require.Equal(t, before, d.Existing)
			require.Len(t, d.Delivered, 2)
		}
		require.Empty(t, p.log.String())
	}
}

func TestAppendReplayedOnAFileThatOthersChanged(t *testing.T) {
	big := strings.Repeat("0123456789", 20_000)
	for name, c := range map[string]struct {
		found, want string
		warns       bool
	}{
		"whole, then theirs": {"old" + big + "theirs", "old" + big + "theirs", false},
		"a long part":        {"old" + big[:150_001], "old" + big, false},
		"part, then theirs":  {"old" + big[:99_999] + "x", "old" + big[:99_999] + "x" + big, true},
		"zeros":              {"old\x00\x00", "old\x00\x00" + big, true},
		"rotated":            {"", big, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("out/log", "old")
			d := processortest.NewDelivery(named("log", big))
			require.NoError(t, d.Attempt(t, p.putter(byName, conflictAppend)))
			p.write("out/log", c.found)
			for range 2 {
				require.NoError(t, d.Attempt(t, p.putter(byName, conflictAppend)))
				require.True(t, c.want == p.tree("out")["log"])
			}
			require.Equal(t, c.warns, strings.Count(p.log.String(), "appended whole") == 1)
		})
	}
}

func TestAppendToMoreFilesThanAreOpenAtOnce(t *testing.T) {
	const targets = 2*maxOpenTargets + 10
	for crashAt := range 4 {
		p := newProject(t)
		var batch []*component.FlowFile
		want := map[string]string{}
		for i := range 3 * targets {
			name, content := strconv.Itoa(i%targets), fmt.Sprintln(i)
			batch, want[name] = append(batch, named(name, content)), want[name]+content
		}
		d := processortest.NewDelivery(batch...)
		d.AfterIntend = crashAtNote(crashAt)
		require.Equal(t, crashAt > 0, errors.Is(d.Attempt(t, p.putter(byName, conflictAppend)), processortest.ErrCrash))
		d.AfterIntend = nil
		require.NoError(t, d.Attempt(t, p.putter(byName, conflictAppend)))
		require.Equal(t, batch, d.Delivered)
		require.Equal(t, want, p.tree("out"))
	}
}

func TestNoteCoversOnlyTheHeadOfAHugeBatch(t *testing.T) {
	var batch []*component.FlowFile
	for i := range maxTargets + 5 {
		batch = append(batch, named(strconv.Itoa(i), ""))
	}
	p, d := newProject(t), processortest.NewDelivery(batch...)
	require.NoError(t, d.Attempt(t, p.putter(byName, conflictAppend)))
	require.Equal(t, batch[:maxTargets], d.Delivered)
	require.Len(t, p.tree("out"), maxTargets)
}

func TestTwoNamesOfOneFileDoNotDeadlock(t *testing.T) {
	p := newProject(t)
	p.write("out/a", "")
	require.NoError(t, os.Link(p.path("out/a"), p.path("out/b")))
	require.NoError(t, processortest.NewDelivery(named("a", "1"), named("b", "2")).Attempt(t, p.putter(byName, conflictAppend)))
	require.Equal(t, "12", p.tree("out")["a"])
}

func TestConcurrentAppendsDoNotInterleave(t *testing.T) {
	const size = 200 << 10
	p := newProject(t)
	put := p.putter(byName, conflictAppend)
	var writers sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		writers.Go(func() {
			var batch []*component.FlowFile
			for range 200 {
				batch = append(batch, named("log", strings.Repeat(letter, size/200)))
			}
			assert.NoError(t, processortest.NewDelivery(batch...).Attempt(t, put))
		})
	}
	writers.Wait()
	log := p.tree("out")["log"]
	require.Len(t, log, 4*size)
	for ; log != ""; log = log[size:] {
		require.Equal(t, size, strings.Count(log[:size], log[:1]))
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestDiskErrorsKeepTheDataAndOthersKeepTheirClass(t *testing.T) {
	err := buffered(fullDisk{}, func(w io.Writer) error { _, err := w.Write([]byte("x")); return err })
	processortest.RequireUnavailable(t, err, "no space")
	processortest.RequireUnavailable(t, new(target).blame(os.ErrPermission), "permission")
	unreadable := errors.New("unreadable")
	require.Same(t, unreadable, buffered(fullDisk{}, func(io.Writer) error { return unreadable }))
}

func TestAppendRefusesTheJSONWriter(t *testing.T) {
	config := putConfig{OnConflict: conflictAppend}
	require.Len(t, config.Validate(schema.Surroundings{Writer: "json", WriterIsWhole: true}), 1)
	require.Empty(t, config.Validate(schema.Surroundings{Writer: "jsonl"}))
}
