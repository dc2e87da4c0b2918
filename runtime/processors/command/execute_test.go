//go:build unix

package command_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/flowrun"
)

func execute(command string, settings ...string) flowrun.Flow {
	return flowrun.Flow{Type: "execute_command", Settings: "command = " + command + "\n" + strings.Join(settings, "\n")}
}

func shell(script string, settings ...string) flowrun.Flow {
	return execute(`["sh", "-c", `+strconv.Quote(script)+`]`, settings...)
}

// requireGone waits for a process to end. One that nobody has reaped yet has ended too.
func requireGone(t *testing.T, id string) {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(id))
	require.NoError(t, err)
	for {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		if syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestContentStreamsThrough(t *testing.T) {
	large := strings.Repeat("\x00\xffline\n", 1<<20)
	assert.True(t, execute(`["cat"]`).Run(t, flowrun.Texts(large)...).Text("success") == large)
	assert.Equal(t, "\x00\xffline\n", execute(`["head", "-n1"]`).Run(t, flowrun.Texts(large)...).Text("success"))
	assert.Equal(t, []flowrun.File{{Text: "in", Attrs: map[string]string{"command.output": "IN", "command.status": "1"}}},
		shell("tr a-z A-Z; echo; exit 1", `output = "attribute"`, `success_codes = [0, 1]`).Run(t, flowrun.Texts("in")...).Files["success"])
	assert.Equal(t, "in", shell("echo out", `output = "ignore"`).Run(t, flowrun.Texts("in")...).Text("success"))
}

func TestAValueIsOneArgument(t *testing.T) {
	var files []flowrun.File
	var want []string
	for seed := range 30 {
		word := rapid.StringMatching("[ a;&|$`'\"*\\\\\n(){}<>é-]{0,8}").Example(seed)
		files, want = append(files, flowrun.File{Attrs: map[string]string{"w": word}}), append(want, "["+word+"][x"+word+"]")
	}
	assert.Equal(t, want, execute(`["printf", "--", "[%s]", "{{ attr.w }}", "x{{ attr.w }}"]`).Run(t, files...).Texts("success"))

	dash := flowrun.File{Attrs: map[string]string{"w": "-n"}}
	assert.Contains(t, execute(`["sort", "{{ attr.w }}"]`).Run(t, dash, flowrun.File{}).Errors(), "taken for an option")
	assert.Len(t, execute(`["sort", "{{ attr.w }}"]`, `allow_options = true`).Run(t, dash).Files["success"], 1)
	for command, words := range map[string]string{
		`["{{ attr.w }}"]`: "written out", `[]`: "Name a program", `["/bin/bash", "-ec", "echo {{ attr.w }}"]`: "would become code",
	} {
		assert.ErrorContains(t, execute(command).Validate(t), words)
	}
	assert.NoError(t, execute(`["sh", "-c", "echo \"$1\"", "-c", "{{ attr.w }}"]`).Validate(t))
}

func TestTheEnvironmentIsClean(t *testing.T) {
	t.Setenv("WEIR_TOKEN", "node's own")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "node's own")
	flow := execute(`["env"]`, `env = { KEY = secret("env:K") }`, `plain_env = { LANG = "C" }`)
	flow.Secrets = map[string]string{"env:K": "a b"}
	env := flow.Run(t, flowrun.File{}).Text("success")
	assert.NotContains(t, env, "node's own")
	assert.Subset(t, strings.Split(env, "\n"), []string{"KEY=a b", "LANG=C", "PATH=" + os.Getenv("PATH")})
}

func TestFailuresSayWhy(t *testing.T) {
	result := shell(`read word; [ $word = good ] && exec echo fine; echo half; seq 5000 >&2; exit 3`).Run(t, flowrun.Texts("bad\n", "good\n")...)
	assert.Equal(t, []string{"fine\n"}, result.Texts("success"))
	assert.Equal(t, []string{"bad\n"}, result.Texts("failure"))
	assert.Regexp(t, `(?s)^sh: exit status 3: \.\.\. 4\d\d\d\n.*\n5000\n$`, result.Errors())
	assert.Contains(t, shell(`kill -9 $$`).Run(t, flowrun.File{}).Errors(), "signal: killed")
	assert.Contains(t, execute(`["yes"]`, `max_size = "1MB"`).Run(t, flowrun.File{}).Errors(), "more than max_size")
	assert.Equal(t, "again\n", shell(`[ -e once ] && exec echo again; touch once; exit 75`, `retry_codes = [75]`).Run(t, flowrun.File{}).Text("success"))

	_, err := execute(`["./no-such-program"]`).Start(t)
	assert.ErrorContains(t, err, "cannot be run on this node")
	assert.EqualValues(t, 1, execute(`["cat"]`, `directory = "missing"`).Run(t, flowrun.File{}).Queued)
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	reason := shell(`sleep 1000 & echo $! >&2; wait`, `timeout = "1s"`).Run(t, flowrun.File{}).Errors()
	_, pid, found := strings.Cut(reason, "timeout of 1s: ")
	require.True(t, found, reason)
	requireGone(t, pid)
	requireGone(t, shell(`sleep 1000 >/dev/null 2>&1 & echo $!`).Run(t, flowrun.File{}).Text("success"))
}

func BenchmarkCommand(b *testing.B) { execute(`["cat"]`).Bench(b, 100, 200_000) }
