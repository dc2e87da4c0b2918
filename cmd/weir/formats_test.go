package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func runOnce(t *testing.T, dir string) (string, error) {
	output, err := exec.CommandContext(t.Context(), "weir", "run", dir, "--once").CombinedOutput()
	return string(output), err
}

const convertingProject = `
service "avro" "wire" {
  registry = %q
  subject  = "rows"
}
flow "f" {
  processor "get_file" "in" {
    directory = "in"
    settle    = "0s"
  }
  processor "convert_record" "there" {
    from   = [in.success]
    reader = "csv"
    writer = %s
    retry { attempts = 1 }
  }
  processor "update_record" "back" {
    from   = [there.success]
    reader = %[2]s
    queue { max_count = 10 }
  }
  processor "put_file" "out" {
    from   = [back.success]
    writer = "csv"
    path   = "out.csv"
  }
}
`

// The queue between the two steps holds the file in many blocks, which are read out of order.
func TestFormatsWithAnIndexAreReadFromAQueue(t *testing.T) {
	rows := "a,b\n" + numberedLines("%d,%[1]x", 40_000)
	for _, format := range []string{`"parquet"`, `"xlsx"`} {
		dir := projectOf(t, map[string]string{"main.hcl": fmt.Sprintf(convertingProject, "http://127.0.0.1", format), "in/rows.csv": rows})
		output, err := runOnce(t, dir)
		require.NoError(t, err, output)
		require.True(t, rows == readText(t, dir, "out.csv"), format)
	}
}

const writingProject = `
service "avro" "wire" {
  registry = %q
  subject  = "rows"
}
flow "f" {
  processor "get_file" "in" {
    directory = "in"
    settle    = "0s"
  }
  processor "update_record" "read" {
    from   = [in.success]
    reader = "csv"
  }
  processor "put_file" "out" {
    from   = [read.success]
    writer = %s
    path   = "out.csv"
    retry { attempts = 1 }
  }
}
`

func TestDataWaitsForASchemaRegistryThatIsDown(t *testing.T) {
	var up atomic.Bool
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, `{"id":5,"schema":%q}`, `{"type":"record","name":"R","fields":[{"name":"a","type":"long"}]}`)
	}))
	defer registry.Close()
	for project, want := range map[string]string{convertingProject: "a\n1\n", writingProject: "\x00\x00\x00\x00\x05\x02"} {
		dir := projectOf(t, map[string]string{"main.hcl": fmt.Sprintf(project, registry.URL, "service.wire"), "in/rows.csv": "a\n1\n"})
		up.Store(false)
		output, err := runOnce(t, dir)
		require.Error(t, err)
		require.Contains(t, output, "503 Service Unavailable")

		up.Store(true)
		output, err = runOnce(t, dir)
		require.NoError(t, err, output)
		require.Equal(t, want, readText(t, dir, "out.csv"))
	}
}
