package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func projectOf(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return dir
}

const limitedProject = `flow "f" {
  processor "get_file" "in" {
    directory = "in"
    settle    = "0s"
  }
  processor %q "step" {
    from = [in.success]
    %s
  }
  processor "put_file" "out" {
    from = [step.success]
    path = "out/{{ attr.filename }}"
    %s
  }
}
`

// Each case has one file just within a limit and one beyond it.
func TestDataBeyondALimitFailsAloneAndSaysWhy(t *testing.T) {
	const mebibyte = 1 << 20
	text := func(length int) string { return strings.Repeat("x", length) }
	object := func(length int) string { return `{"a":"` + text(length) + `"}` + "\n" }
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}\n"
	}
	columns := func(count int) string {
		return strings.Join(strings.Fields(numberedLines("c%d", count)), ",") + "\n" + strings.Repeat("1,", count-1) + "1\n"
	}
	reading := func(format string) string { return fmt.Sprintf("reader = %q", format) }
	for name, c := range map[string]struct{ step, arguments, within, beyond, refusal string }{
		"a CSV row":    {"split_record", reading("csv"), "a\n" + text(16*mebibyte-100) + "\n", "a\n" + text(17*mebibyte) + "\n", "16 MiB"},
		"a JSON line":  {"split_record", reading("jsonl"), object(16*mebibyte - 100), object(17 * mebibyte), "16 MiB"},
		"a JSON value": {"split_record", reading("json"), object(16*mebibyte - 100), object(17 * mebibyte), "16 MiB"},
		"a line":       {"split_text", "", text(16*mebibyte-100) + "\n", text(17 * mebibyte), "16 MiB"},
		"JSON nesting": {"split_record", reading("json"), nested(10_000), nested(10_002), "nest|deep|depth"},
		"CSV columns":  {"split_record", reading("csv"), columns(16_384), columns(16_385), "16,?384"},
		"an attribute": {
			"split_record", reading("jsonl") + "\n" + `attributes = { a = "record.a" }`,
			object(256 << 10), object(256<<10 + 1), "attribute a: the value has 262145 bytes, and the limit is 256 KiB",
		},
		"all attributes": {
			"split_record", reading("jsonl") + "\n" + `attributes = { for name in ["a", "b", "c", "d", "e"] : name => "record.a" }`,
			object(200_000), object(210_000), "more than 1 MiB",
		},
		"an evaluation": {
			"update_record", reading("jsonl") + "\n" + `set = { a = "len(map(1..1000, upper(record.a)))" }`,
			object(50_000), object(500_000), "256 MiB",
		},
	} {
		t.Run(name, func(t *testing.T) {
			writer := `writer = "jsonl"`
			if c.step == "split_text" {
				writer = ""
			}
			dir := projectOf(t, map[string]string{
				"main.hcl": fmt.Sprintf(limitedProject, c.step, c.arguments, writer), "in/beyond": c.beyond, "in/within": c.within,
			})
			output, err := exec.CommandContext(t.Context(), "weir", "run", dir, "--once").CombinedOutput()
			require.Error(t, err)
			require.Regexp(t, `1 failed \(beyond.*(`+c.refusal+`)`, string(output))
			require.Less(t, len(output), 5000)
			require.FileExists(t, filepath.Join(dir, "out", "within"))
			require.NoFileExists(t, filepath.Join(dir, "out", "beyond"))
		})
	}
}

func TestModulesAreNestedOnlySoDeep(t *testing.T) {
	validate := func(depth int) (string, error) {
		files := map[string]string{
			"main.hcl":                        "flow \"f\" {\nmodule \"m\" { source = \"./1\" }\n}\n",
			fmt.Sprintf("%d/main.hcl", depth): "processor \"generate\" \"in\" { drop = [\"success\"] }\n",
		}
		for n := 1; n < depth; n++ {
			files[fmt.Sprintf("%d/main.hcl", n)] = fmt.Sprintf(`module "m" { source = "../%d" }`, n+1)
		}
		output, err := exec.CommandContext(t.Context(), "weir", "validate", projectOf(t, files)).CombinedOutput()
		return string(output), err
	}
	output, err := validate(32)
	require.NoError(t, err, output)
	output, err = validate(33)
	require.Error(t, err)
	require.Contains(t, output, "inside 32 modules")
}

func TestRequestBeyondALimitIsRefusedAndNothingOfItIsKept(t *testing.T) {
	dir := projectOf(t, map[string]string{"main.hcl": strings.Replace(heldPostsProject, "enabled = !", "max_body_size = \"1KB\"\nenabled = !", 1)})
	listening := exec.CommandContext(t.Context(), "weir", "run", dir, "--param", "deliver=false", "--log-format", "json")
	url := startListening(t, listening)
	within := strings.Repeat("x", 1000)
	require.Equal(t, http.StatusRequestEntityTooLarge, post(t, url, within+"x"))
	require.Equal(t, http.StatusRequestHeaderFieldsTooLarge, post(t, url+"?"+strings.Repeat("q", 80<<10), "y"))
	require.Equal(t, http.StatusOK, post(t, url+"?"+strings.Repeat("q", 30<<10), within))
	require.NoError(t, listening.Process.Kill())
	require.Error(t, listening.Wait())

	require.NoError(t, exec.CommandContext(t.Context(), "weir", "run", dir, "--param", "deliver=true", "--once").Run())
	require.Equal(t, within, readText(t, dir, "out.txt"))
}
