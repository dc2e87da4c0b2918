package soak

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/cmd/internal/peak"
)

var scale = flag.Float64("scale", 0, "run the tests of size; 1 is 5 GB and 10 million FlowFiles")

const (
	megabyte         = 1_000_000
	memoryLimit      = 256 * megabyte
	replayBudget     = 256 << 20
	provenanceBudget = 1 << 30
	diskAllowance    = 200 * megabyte

	fullBytes     = 5000 * megabyte
	fullFlowFiles = 10_000_000
	// rowText makes a row about 100 bytes long.
	rowText = ",2027-01-13T06:20:00Z,boiler-house,Temperature,73.2,a remark of the kind that operators leave\n"
	header  = "n,ts,logger,type,value,remark\n"
)

func scaled(t *testing.T, full int) int {
	if *scale == 0 {
		t.Skip("it takes minutes and gigabytes; see task soak:sizes")
	}
	return int(*scale * float64(full))
}

// writeRows writes the header and rows whose first cells are multiples of factor.
func writeRows(t *testing.T, to io.Writer, rows, factor int) {
	buffer := bufio.NewWriterSize(to, 1<<20) // keeps its first error for Flush
	_, _ = buffer.WriteString(header)
	for n := range rows {
		_, _ = buffer.Write(append(strconv.AppendInt(buffer.AvailableBuffer(), int64(n*factor), 10), rowText...))
	}
	require.NoError(t, buffer.Flush())
}

// writeInput syncs the file, or the node's first fsync would pay for it.
func (p project) writeInput(rows int) {
	file := p.create("in/rows.csv")
	writeRows(p.t, file, rows, 1)
	require.NoError(p.t, file.Sync())
	require.NoError(p.t, file.Close())
}

func (p project) requireOutput(rows, factor int) {
	want, got := xxhash.New(), xxhash.New()
	writeRows(p.t, want, rows, factor)
	file, err := os.Open(p.path("out"))
	require.NoError(p.t, err)
	defer file.Close()
	_, err = io.Copy(got, file)
	require.NoError(p.t, err)
	require.Equal(p.t, want.Sum64(), got.Sum64(), "the output is not what the input should give")
}

// assertBoundedMemory prints what a node that has ended used.
func (n *node) assertBoundedMemory(what string) {
	n.t.Helper()
	used, known := peak.Bytes(n.cmd.ProcessState)
	if !known {
		n.t.Skip("peak memory cannot be measured here")
	}
	state := n.cmd.ProcessState
	n.t.Logf("%s: %.1f s, CPU %.1f s user and %.1f s system, peak memory %d MB",
		what, n.took.Seconds(), state.UserTime().Seconds(), state.SystemTime().Seconds(), used/megabyte)
	assert.Less(n.t, used, int64(memoryLimit))
}

// atTwoSizes prints how the time grows. Time depends on the machine, so nothing asserts it.
func atTwoSizes(t *testing.T, size int, run func(t *testing.T, size int) *node) {
	var took []float64
	for _, size := range []int{size / 10, size} {
		t.Run(strconv.Itoa(size), func(t *testing.T) { took = append(took, run(t, size).took.Seconds()) })
	}
	if len(took) == 2 {
		t.Logf("ten times the size takes %.1f times as long (the aim is at most 12)", took[1]/took[0])
	}
}

func TestSizeOfOneFile(t *testing.T) {
	atTwoSizes(t, scaled(t, fullBytes/100), func(t *testing.T, rows int) *node {
		p := newProject(t, "records")
		p.writeInput(rows)
		n := p.start("--once").requireSuccess()
		p.requireOutput(rows, 2)
		n.assertBoundedMemory(fmt.Sprintf("one CSV file of %d MB", p.sizeOf("in")/megabyte))
		return n
	})
}

func TestSizeOfASplit(t *testing.T) {
	atTwoSizes(t, scaled(t, fullFlowFiles), func(t *testing.T, lines int) *node {
		p := newProject(t, "split")
		p.writeInput(lines - 1)
		n := p.start("--once").requireSuccess()
		p.requireOutput(lines-1, 1)
		n.assertBoundedMemory(fmt.Sprintf("a split into %d FlowFiles", lines))
		return n
	})
}

func TestSizeOfABacklog(t *testing.T) {
	atTwoSizes(t, scaled(t, fullFlowFiles), func(t *testing.T, lines int) *node {
		p := newProject(t, "split")
		p.writeInput(lines - 1)
		first := p.start("--param", "deliver=false")
		first.await("the backlog", func() bool { return len(p.names("in")) == 0 })
		first.kill()

		n := p.start("--once")
		n.await("the first delivery", func() bool { return p.sizeOf("out") > 0 })
		t.Logf("delivering again after %.2f s (the aim is at most 5)", time.Since(n.started).Seconds())
		n.requireSuccess()
		p.requireOutput(lines-1, 1)
		n.assertBoundedMemory(fmt.Sprintf("a restart on a backlog of %d FlowFiles", lines))
		return n
	})
}

func TestSizeOnDiskBesideStuckFlowFiles(t *testing.T) {
	const fileBytes = 5 * megabyte
	files := scaled(t, fullBytes/fileBytes)
	for _, c := range []struct {
		name              string
		stuckBytes, every int
	}{
		{"one of 10 bytes", 10, files},
		{"300 KB after every 25 MB", 300_000, 5}, // so that each segment has one
	} {
		t.Run(c.name, func(t *testing.T) {
			p, content := newProject(t, "stuck"), make([]byte, fileBytes)
			_, _ = rand.NewChaCha8([32]byte{}).Read(content)
			var stuck bytes.Buffer
			for i := range files {
				p.write(fmt.Sprintf("in/%06d", i), content)
				if i%c.every == 0 {
					p.write(fmt.Sprintf("in/%06d.stuck", i), content[i:i+c.stuckBytes])
					stuck.Write(content[i : i+c.stuckBytes])
				}
			}
			n := p.start()
			n.await("the last file", func() bool {
				time.Sleep(100 * time.Millisecond)
				return p.sizeOf(fmt.Sprintf("out/%06d", files-1)) > 0 && len(p.names("in")) == 0
			})
			time.Sleep(2 * time.Second) // the node tidies within a quarter of a second
			n.kill()

			all, provenance := p.sizeOf(".weir"), p.sizeOf(".weir/provenance")
			t.Logf("after %d MB, with %d bytes stuck: %d MB on disk, of which %d MB are provenance",
				p.sizeOf("out")/megabyte, stuck.Len(), all/megabyte, provenance/megabyte)
			assert.LessOrEqual(t, provenance, int64(provenanceBudget))
			assert.LessOrEqual(t, all-provenance, int64(replayBudget+diskAllowance))
			p.start("--once", "--param", "release=true").requireSuccess()
			requireSameText(t, "what was stuck", stuck.String(), p.read("released"))
		})
	}
}
