package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
)

const (
	// inputFiles is the same at every size, so that it is the FlowFiles that grow.
	inputFiles    = 4
	expectedLines = expectedDir + "/lines"
)

// A componentCase is one job for a component: the same input, and the same expected output, for weir and Bento.
type componentCase struct {
	// name has the type of each component that the case stands for as one of its words.
	name string
	// rows is the size of the large input at scale 1.
	rows  int
	input encoder
	weir  weirFlow
	bento bentoFlow
	want  expectation
	// anyOrder is set where weir promises no order.
	anyOrder bool
	// read is how the output becomes lines. Without it, the files are taken as they are.
	read outputReader
	// library names what both programs spend most of their time in, if there is such a thing.
	library string
	// burden says what weir does beyond what Bento does. It is shown where weir misses its target.
	burden string
	// needs names a program without which the case is passed over.
	needs string
}

const (
	eachRowStored = "Each row is a FlowFile, with provenance and a place in a queue on disk"
	eachRowHeld   = "Each row is a FlowFile that waits on disk, where Bento has a batch in memory"
	eachKeyStored = "Each row is a FlowFile, and the cache is on disk too"
)

var componentCases = slices.Concat(formatCases, recordCases, contentCases, codecCases, flowCases, codeCases)

// An expectation gives the lines that the rows of one input file become. A string is a line
// as it is, and any other value a line of JSON.
type expectation func(rows []row) []any

func each[T any](line func(row) T) expectation {
	return where(func(row) bool { return true }, line)
}

func where[T any](keep func(row) bool, line func(row) T) expectation {
	return func(rows []row) (lines []any) {
		for _, r := range rows {
			if keep(r) {
				lines = append(lines, line(r))
			}
		}
		return lines
	}
}

func (c componentCase) newFixture(root string, seed uint64, rows int) (*fixture, error) {
	f := &fixture{root: root, count: rows, random: rand.New(rand.NewPCG(seed, 0))}
	f.name, f.measure = c.name, c.measure
	return f, errors.Join(
		f.writeText(path.Join(flowsDir, "main.hcl"), c.weir.hcl(rows)),
		f.writeText(path.Join(flowsDir, "bento.yaml"), c.bento.yaml(rows)),
		f.write(expectedLines, func(expected *bufio.Writer) error { return c.generate(f, expected) }),
	)
}

func (c componentCase) generate(f *fixture, expected *bufio.Writer) error {
	for part := range inputFiles {
		var rows []row
		for id := part * f.count / inputFiles; id < (part+1)*f.count/inputFiles; id++ {
			rows = append(rows, row{newLogLine(f.random, id), id})
		}
		err := f.write(fmt.Sprintf("%s/part-%d", inDir, part), func(in *bufio.Writer) error { return c.input(in, rows) })
		if err := errors.Join(err, writeLines(expected, c.want(rows))); err != nil {
			return err
		}
	}
	return nil
}

func writeLines[T any](w io.Writer, lines []T) (err error) {
	encoder := json.NewEncoder(w)
	for _, line := range lines {
		if text, isText := any(line).(string); isText {
			_, err = fmt.Fprintln(w, text)
		} else {
			err = encoder.Encode(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c componentCase) measure(ctx context.Context, t *trial) (sample, error) {
	s, err := t.runToEnd(ctx, untilDone)
	if err != nil {
		return nil, err
	}
	s[rate] = float64(t.count) / s[wallTime]
	if err := c.check(t); err != nil {
		return nil, fmt.Errorf("wrong output: %w", err)
	}
	return s, nil
}

func (c componentCase) check(t *trial) error {
	file, err := os.Create(filepath.Join(t.dir, "lines"))
	if err != nil {
		return err
	}
	read, w := c.read, bufio.NewWriterSize(file, 1<<20)
	if read == nil {
		read = eachFile(asItIs)
	}
	if err := errors.Join(read(t, w), w.Flush(), file.Close()); err != nil {
		return err
	}
	if t.program.keepsOrder && !c.anyOrder {
		return checkLinesInOrder(t.path(expectedLines), file.Name())
	}
	return checkLinesInAnyOrder(t.path(expectedLines), file.Name())
}
