package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
)

const (
	flowsDir    = "flows"
	inDir       = "in"
	expectedDir = "expected"
)

// A fixture is a workload on disk: its flows, its input and the output that must come of it.
type fixture struct {
	workload
	root   string
	scale  float64
	count  int
	random *rand.Rand
}

func newFixture(w workload, root string, seed uint64, scale float64) (*fixture, error) {
	f := &fixture{
		workload: w, root: root, scale: scale,
		count: int(math.Ceil(float64(w.size) * scale)), random: rand.New(rand.NewPCG(seed, 0)),
	}
	if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(fmt.Errorf("%s is in the way", root), err)
	}
	if err := os.CopyFS(root, flows); err != nil {
		return nil, err
	}
	if w.generate == nil {
		return f, nil
	}
	return f, w.generate(f)
}

func (f *fixture) path(name ...string) string {
	return filepath.Join(f.root, filepath.FromSlash(path.Join(name...)))
}

// write creates a file from what fill writes, and syncs it so that no run pays for that.
// A bufio.Writer keeps its first error, so fill need not check its writes.
func (f *fixture) write(name string, fill func(*bufio.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o755); err != nil {
		return err
	}
	return writeSynced(f.path(name), func(file *os.File) error {
		w := bufio.NewWriter(file)
		return errors.Join(fill(w), w.Flush())
	})
}

func (f *fixture) writeText(name, text string) error {
	return f.write(name, func(w *bufio.Writer) error {
		_, err := w.WriteString(text)
		return err
	})
}

func writeSynced(path string, fill func(*os.File) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Sync(), file.Close())
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
