package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	weirName     = "weir"
	bentoName    = "Bento"
	eventsName   = "weir on events"
	copyLoopName = "Go loop"
)

// A mode says how a program is to run a flow.
type mode int

const (
	untilDone mode = iota
	untilStopped
	validateOnly
)

// A program is weir, or something that weir is compared with.
type program struct {
	path       string
	keepsOrder bool
	// invocation returns the arguments, and the additions to the environment.
	invocation func(*trial, mode) (args, env []string)
}

// findPrograms leaves out the peers that have no path.
func findPrograms(o *options) (map[string]program, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	programs := map[string]program{
		weirName:     {o.weir, true, weirInvocation("")},
		eventsName:   {o.weir, true, weirInvocation("events")},
		copyLoopName: {self, true, copyLoopInvocation},
	}
	if o.bento != "" {
		programs[bentoName] = program{o.bento, false, bentoInvocation}
	}
	for _, p := range programs {
		if _, err := exec.LookPath(p.path); err != nil {
			return nil, err
		}
	}
	return programs, nil
}

// weirInvocation runs the workload's own flow unless another is named. It tunes nothing.
func weirInvocation(otherFlow string) func(*trial, mode) (args, env []string) {
	return func(t *trial, m mode) (args, env []string) {
		source := "inbox=" + t.path(inDir)
		if t.port != "" {
			source = "port=" + t.port
		}
		project := []string{t.path(flowsDir, cmp.Or(otherFlow, t.flow)), "--param", source, "--param", "outbox=" + t.out()}
		if m == validateOnly {
			return append([]string{"validate"}, project...), nil
		}
		args = []string{"run", "--data-dir", filepath.Join(t.dir, "data")}
		if m == untilDone {
			args = append(args, "--once")
		}
		return append(args, project...), nil
	}
}

func bentoInvocation(t *trial, _ mode) (args, env []string) {
	return []string{"-c", t.path(flowsDir, t.flow, "bento.yaml")},
		[]string{"GOGC=400", "IN=" + filepath.ToSlash(t.path(inDir)), "OUT=" + filepath.ToSlash(t.out()), "PORT=" + t.port}
}

func copyLoopInvocation(t *trial, _ mode) (args, env []string) {
	return []string{copyLoopCommand, t.path(inDir), t.out()}, nil
}
