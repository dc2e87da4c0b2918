package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
)

// checkDirectory holds the files in got to those in want. A missing file counts as empty.
// JSON Lines are compared as values, whatever the order of keys and the spelling of numbers;
// other files byte for byte.
func checkDirectory(want, got string, ordered bool) error {
	wanted, err := os.ReadDir(want)
	if err != nil {
		return err
	}
	for _, entry := range wanted {
		check := checkBytes
		switch isJSON := filepath.Ext(entry.Name()) == ".jsonl"; {
		case isJSON && ordered:
			check = checkLinesInOrder
		case isJSON:
			check = checkLinesInAnyOrder
		}
		if err := check(filepath.Join(want, entry.Name()), filepath.Join(got, entry.Name())); err != nil {
			return fmt.Errorf("wrong output in %s: %w", entry.Name(), err)
		}
	}
	written, err := os.ReadDir(got)
	for _, entry := range written {
		if _, err := os.Stat(filepath.Join(want, entry.Name())); err != nil {
			return fmt.Errorf("wrong output: %s is not expected", entry.Name())
		}
	}
	return err
}

func checkBytes(want, got string) error {
	wanted, wantErr := os.ReadFile(want)
	written, gotErr := os.ReadFile(got)
	if err := errors.Join(wantErr, gotErr); err != nil || bytes.Equal(wanted, written) {
		return err
	}
	return errors.New("the content differs")
}

func checkLinesInOrder(want, got string) error {
	wanted, written := openLines(want), openLines(got)
	defer wanted.close()
	defer written.close()
	for {
		moreWanted, moreWritten := wanted.next(), written.next()
		same := bytes.Equal(wanted.line, written.line) || bytes.Equal(wanted.canonical(), written.canonical())
		switch err := errors.Join(wanted.err, written.err); {
		case err != nil:
			return err
		case !moreWanted && !moreWritten:
			return nil
		case !moreWritten:
			return fmt.Errorf("it ends before line %d: %s", wanted.number, wanted.line)
		case !moreWanted:
			return written.unexpected()
		case !same:
			return fmt.Errorf("line %d is\n  %s\nand should be\n  %s", written.number, written.line, wanted.line)
		}
	}
}

func checkLinesInAnyOrder(want, got string) error {
	wanted, written := openLines(want), openLines(got)
	defer wanted.close()
	defer written.close()
	seed, owed := maphash.MakeSeed(), map[uint64]int32{}
	for wanted.next() {
		owed[maphash.Bytes(seed, wanted.canonical())]++
	}
	for written.next() {
		key := maphash.Bytes(seed, written.canonical())
		if owed[key]--; owed[key] < 0 {
			return errors.Join(wanted.err, written.err, written.unexpected())
		}
	}
	if err := errors.Join(wanted.err, written.err); err != nil || written.number == wanted.number {
		return err
	}
	return fmt.Errorf("it has %d of %d lines", written.number, wanted.number)
}

// lines reads a file's lines up to its end or the first error.
type lines struct {
	file    *os.File
	scanner *bufio.Scanner
	line    []byte // nil at the end
	number  int
	value   jsontext.Value
	err     error
}

func openLines(path string) *lines {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = os.Open(os.DevNull)
	}
	return &lines{file: file, scanner: bufio.NewScanner(file), err: err}
}

func (l *lines) next() bool {
	l.line = nil
	if l.err != nil {
		return false
	}
	if !l.scanner.Scan() {
		l.err = l.scanner.Err()
		return false
	}
	l.line = l.scanner.Bytes()
	l.number++
	return true
}

// canonical spells a JSON object as RFC 8785 does, and leaves any other line as it is. The
// result lasts until the next call.
func (l *lines) canonical() []byte {
	if !bytes.HasPrefix(l.line, []byte("{")) {
		return l.line
	}
	l.value = append(l.value[:0], l.line...)
	if err := l.value.Canonicalize(); err != nil {
		l.err = fmt.Errorf("line %d is not JSON: %w", l.number, err)
	}
	return l.value
}

func (l *lines) unexpected() error {
	return fmt.Errorf("line %d is wrong or repeated: %s", l.number, l.line)
}

func (l *lines) close() { l.file.Close() }
