//go:build unix

package command_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/flowrun"
)

func python(t testing.TB, code string, settings ...string) flowrun.Flow {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	return flowrun.Flow{Type: "python", Settings: `code = file("t.py")` + "\n" + strings.Join(settings, "\n"), Files: map[string]string{"t.py": code}}
}

func TestAWorkerStaysAlive(t *testing.T) {
	flow := python(t, `
import os, subprocess, sys, weir
print("loading")
calls = 0

def transform(f):
    global calls
    calls += 1
    print('{"size": 5}', sys.stdin.read())
    os.write(1, b"noise\n" * 20000)
    subprocess.run(["cat"])
    f.attributes.update(calls=calls, site=weir.parameters["site"], gone=None, token=os.environ.get("WEIR_TOKEN"))
    if f.size > 1000000:
        return "large"
    f.content = f.content[::-1]
`, `routes = ["large"]`, `parameters = { site = "Tromsø" }`, `max_size = "1MB"`, `plain_env = { PYTHONPATH = "." }`)
	flow.Files["sitecustomize.py"] = `print("early noise", end="")`
	t.Setenv("WEIR_TOKEN", "node's own")
	large := strings.Repeat("x", 2_000_000)
	result := flow.Run(t, flowrun.File{Text: "\x00\n\xff", Attrs: map[string]string{"gone": "x", "raw": "\xff"}}, flowrun.File{Text: large}, flowrun.File{})
	require.Empty(t, result.Errors()+result.Problem)
	assert.Equal(t, []flowrun.File{
		{Text: "\xff\n\x00", Attrs: map[string]string{"calls": "1", "site": "Tromsø", "raw": "\xff"}},
		{Attrs: map[string]string{"calls": "3", "site": "Tromsø"}},
	}, result.Files["success"])
	assert.True(t, result.Text("large") == large)
}

func TestAFaultFailsItsFlowFileAlone(t *testing.T) {
	const code = `
import os, re, signal, sys, weir
def transform(f):
    text, f.text = f.text, "changed"
    return eval(text)
def throw(error):
    raise error
`
	for fault, words := range map[string]string{
		`1 / 0`:                                "line 5: ZeroDivisionError: division by zero",
		`print("last words") or os._exit(3)`:   "python ended with exit status 3: last words",
		`os.kill(os.getpid(), signal.SIGKILL)`: "signal: killed",
		`sys.exit(0)`:                          "exit status 0",
		`re.match("(a+)+$", "a" * 99 + "b")`:   "timeout of 2s",
		`throw(weir.Transient("busy"))`:        "line 7: Transient: busy",
		`"nowhere"`:                            "routes does not list",
		`7`:                                    "returned int",
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			limit := `timeout = "1m"`
			if strings.Contains(words, "timeout") {
				limit = `timeout = "2s"`
			}
			result := python(t, code, limit).Run(t, flowrun.Texts("None", fault, "None")...)
			assert.Equal(t, []string{"changed", "changed"}, result.Texts("success"))
			assert.Equal(t, []string{fault}, result.Texts("failure"))
			assert.Contains(t, result.Errors(), words)
		})
	}
}

func TestCodeThatCannotRunKeepsTheData(t *testing.T) {
	for code, words := range map[string]string{
		"def transform(f):\n  x = = 1": "line 2: SyntaxError",
		"import no_such_package":       "line 1: ModuleNotFoundError",
		"x = 1":                        "must define transform",
		"import weir\ndef transform(f): raise weir.Unavailable('down')": "down",
	} {
		result := python(t, code).Run(t, flowrun.File{})
		assert.EqualValues(t, 1, result.Queued)
		assert.Contains(t, result.Problem, words)
	}
	_, err := python(t, "", `interpreter = "no-such-python"`).Start(t)
	assert.ErrorContains(t, err, "cannot be run on this node")
}

// The test runs itself as the node that is killed, while the worker holds the interpreter's lock.
func TestAWorkerEndsWithWeir(t *testing.T) {
	const variable = "WEIR_TEST_NODE_DIR"
	flow := python(t, `
import os, re, subprocess
def transform(f):
    child = subprocess.Popen(["sleep", "1000"])
    with open("pids", "w") as pids:
        print(os.getpid(), child.pid, file=pids)
    re.match("(a+)+$", "a" * 99 + "b")
`)
	if flow.Dir = os.Getenv(variable); flow.Dir != "" {
		flow.Run(t, flowrun.File{})
		return
	}
	dir := t.TempDir()
	require.NoError(t, exec.Command("mkfifo", dir+"/pids").Run())
	node := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	node.Env = append(os.Environ(), variable+"="+dir)
	require.NoError(t, node.Start())
	pipe, err := os.Open(dir + "/pids")
	require.NoError(t, err)
	defer pipe.Close()
	pids, err := bufio.NewReader(pipe).ReadString('\n')
	require.NoError(t, node.Process.Kill())
	require.NoError(t, err)
	require.Error(t, node.Wait())
	for pid := range strings.FieldsSeq(pids) {
		requireGone(t, pid)
	}
}

func BenchmarkPython(b *testing.B) {
	python(b, "def transform(f):\n    f.content = f.content.upper()").Bench(b, 5000, 200_000)
}
