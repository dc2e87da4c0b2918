package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

const (
	linesPerFile  = 100_000
	largeFileSize = 5_000_000
)

// generateShortLines writes lines of 100 bytes, most of which are random digits.
func generateShortLines(f *fixture) error {
	for first := 0; first < f.count; first += linesPerFile {
		if err := f.writeUnchanged(fmt.Sprintf("%09d.txt", first), func(w *bufio.Writer) error {
			for line := first; line < min(first+linesPerFile, f.count); line++ {
				fmt.Fprintf(w, "%014d", line)
				for range 5 {
					fmt.Fprintf(w, " %016x", f.random.Uint64())
				}
				fmt.Fprintln(w)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// generateLargeFiles writes random bytes, which do not compress.
func generateLargeFiles(f *fixture) error {
	content := make([]byte, 0, largeFileSize)
	for i := range f.count {
		for content = content[:0]; len(content) < largeFileSize; {
			content = binary.LittleEndian.AppendUint64(content, f.random.Uint64())
		}
		if err := f.writeUnchanged(fmt.Sprintf("%06d.bin", i), func(w *bufio.Writer) error {
			_, err := w.Write(content)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// writeUnchanged writes an input that is also the expected output.
func (f *fixture) writeUnchanged(name string, fill func(*bufio.Writer) error) error {
	return errors.Join(f.write(path.Join(inDir, name), fill), os.MkdirAll(f.path(expectedDir), 0o755), os.Link(f.path(inDir, name), f.path(expectedDir, name)))
}

// measureBalance times files from one node's source to the other node's destination, with
// default queue limits. Each node has a working directory of its own, so what counts has crossed.
func measureBalance(ctx context.Context, t *trial) (sample, error) {
	c, err := t.startCluster(ctx, 2, nil)
	if err != nil {
		return nil, err
	}
	defer c.kill()
	apply := func(enabled string) error {
		_, _, err := c.command(ctx, "apply", t.path(flowsDir, t.flow), "--auto-approve", "--param", "inbox="+t.path(inDir), "--param", "go="+enabled)
		return err
	}
	if err := apply("false"); err != nil {
		return nil, err
	}
	var receiver *node
	if err := c.ask("the source and the destination to be on two nodes", func() bool {
		receiver = c.receiver(ctx)
		return receiver != nil
	}); err != nil {
		return nil, err
	}
	out, expected := filepath.Join(receiver.dir, "out"), bytesIn(t.path(expectedDir))
	began := time.Now()
	if err := apply("true"); err != nil {
		return nil, err
	}
	for written := int64(0); written < expected; { // only a stall runs out of patience
		before := written
		if err := receiver.await("more output", func() bool {
			time.Sleep(10 * pollPeriod) // a look at a hundred files is not free
			written = bytesIn(out)
			return written > before
		}); err != nil {
			return nil, err
		}
	}
	took := time.Since(began).Seconds()
	s := sample{wallTime: took, rate: float64(t.count) / took, byteRate: float64(expected) / megabyte / took}
	if c.receiver(ctx) != receiver {
		return nil, errors.New("a lease has moved, so not all has crossed")
	}
	return s, errors.Join(c.stop(s), checkDirectory(t.path(expectedDir), out, true))
}

// receiver returns the node of the destination, if the source is on another.
func (c *cluster) receiver(ctx context.Context) *node {
	status, err := c.status(ctx)
	if err != nil || len(status.Processors) == 0 {
		return nil
	}
	from, to := status.Processors[0].Node, status.Processors[len(status.Processors)-1].Node
	if at := slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == to }); at >= 0 && from != "" && from != to {
		return c.nodes[at]
	}
	return nil
}
