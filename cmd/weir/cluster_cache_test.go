package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/control"
)

// In dedupingProject every node reads the same lines, and the cluster's cache lets one of them pass each.
const dedupingProject = `
service "cache" "seen" { scope = "cluster" }

flow "f" {
  processor "get_file" "in" {
    directory = %q
    run_on    = "all"
    settle    = "0s"
  }

  processor "split_text" "lines" { from = [in.success] }

  processor "detect_duplicate" "once" {
    from  = [lines.success]
    cache = service.seen
    drop  = ["duplicate"]
  }

  processor "put_file" "out" {
    from        = [once.success]
    path        = %q
    on_conflict = "append"
  }
}
`

func TestClusterCacheLetsEachKeyPassOnOneNode(t *testing.T) {
	t.Parallel()
	a, s := foundCluster(t), newShared(t)
	a.admit("b")
	a.admit("c")
	a.awaitVoters(3)
	out := filepath.Join(s.dir, "out.txt")
	s.write("main.hcl", fmt.Sprintf(dedupingProject, filepath.Join(s.dir, "in"), out))
	a.ok("apply", s.dir, "--auto-approve")
	a.eventually("all nodes have judged all lines", func() bool {
		var judged, queued int64
		for _, p := range decoded[control.Status](a.operator, "status").Processors {
			if queued += p.Queued.Count; p.Address == "f.once" {
				judged = p.Out
			}
		}
		return judged == 3*sharedLines && queued == 0
	})
	written, err := os.ReadFile(out)
	require.NoError(t, err)
	require.ElementsMatch(t, s.lines, strings.Fields(string(written)))
}
