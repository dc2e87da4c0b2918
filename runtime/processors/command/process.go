// Package command holds the processors that run other programs: execute_command and python.
package command

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// pipePatience is how long to wait for the output of a program that has ended.
const pipePatience = 2 * time.Second

// inherited is all that a program gets of weir's own environment.
var inherited = []string{"PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TZ", "SYSTEMROOT", "TEMP", "TMP"}

// Surroundings holds the properties that say where a program runs.
type Surroundings struct {
	Env       schema.Map[schema.Secret] `weir:"env" doc:"Environment variables that hold secrets, by name."`
	PlainEnv  schema.Map[string]        `weir:"plain_env" doc:"Other environment variables. Of weir's own, the program gets only PATH, HOME, LANG, LC_ALL, TMPDIR and TZ."`
	Directory string                    `weir:"directory" default:"." doc:"The program's working directory."`
}

// CallsOut is schema.Caller.
func (*Surroundings) CallsOut() bool { return true }

func (s *Surroundings) problems() (problems []schema.Problem) {
	check := func(property, name string) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			problems = append(problems, schema.Problem{Property: property, Detail: fmt.Sprintf("%q cannot name a variable.", name)})
		}
	}
	for _, entry := range s.Env {
		check("env", entry.Key)
	}
	for _, entry := range s.PlainEnv {
		check("plain_env", entry.Key)
	}
	return problems
}

// launcher starts one program.
type launcher struct {
	path, directory string
	env             []string
}

// newLauncher looks a bare name up in weir's PATH. A relative path starts where the flow's other paths do.
func (s *Surroundings) newLauncher(program string, setup component.Setup) (l launcher, err error) {
	l = launcher{directory: setup.Path(s.Directory), env: []string{}} // nil would pass on everything
	for _, name := range inherited {
		if text, isSet := os.LookupEnv(name); isSet {
			l.env = append(l.env, name+"="+text)
		}
	}
	for _, entry := range s.PlainEnv {
		l.env = append(l.env, entry.Key+"="+entry.Value)
	}
	for _, entry := range s.Env {
		l.env = append(l.env, entry.Key+"="+entry.Value.Value)
	}
	if program != filepath.Base(program) {
		if program, err = filepath.Abs(setup.Path(program)); err != nil {
			return l, err
		}
	}
	if l.path, err = exec.LookPath(program); err != nil {
		return l, fmt.Errorf("the program cannot be run on this node: %w", err)
	}
	return l, nil
}

// command returns a command that is killed when ctx ends, with all that it has started.
func (l launcher) command(ctx context.Context, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.path, arguments...)
	cmd.Dir, cmd.Env, cmd.WaitDelay, cmd.SysProcAttr = l.directory, l.env, pipePatience, ownGroup()
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	return cmd
}

// start starts a command. The channel yields what Wait returns, once the command's leftovers have been killed too.
func start(cmd *exec.Cmd) (<-chan error, error) {
	started, ended := make(chan error), make(chan error, 1)
	go func() {
		// Linux kills the child when the thread that started it ends, so that thread must stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			err = cmd.Wait()
			_ = killGroup(cmd.Process) // it is usually empty by now
			ended <- err
		}
	}()
	return ended, <-started
}
