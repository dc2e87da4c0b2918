package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestRepoScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/repo", UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"lines": scriptLines, "damage": scriptDamage, "await": scriptAwait, "fingerprint": scriptFingerprint,
		},
	})
}

// numberedLines formats each number from 0 up to count as a line.
func numberedLines(format string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format+"\n", n)
	}
	return text.String()
}

// lines FILE COUNT FORMAT writes numbered lines.
func scriptLines(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(numberedLines(args[2], count)), 0o666))
}

// damage GLOB TEXT changes a bit of the text where the files first have it.
func scriptDamage(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, path := range paths {
		data := []byte(ts.ReadFile(path))
		if at := bytes.Index(data, []byte(args[1])); at >= 0 {
			data[at] ^= 1
			ts.Check(os.WriteFile(path, data, 0o600))
			return
		}
	}
	ts.Fatalf("none of %v has %q", paths, args[1])
}

// await FILE waits until it exists.
func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never came", args[0])
}

// fingerprint DIR prints the name and hash of each file.
func scriptFingerprint(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			fmt.Fprintln(ts.Stdout(), path, xxhash.Sum64String(ts.ReadFile(path)))
		}
		return err
	}))
}
