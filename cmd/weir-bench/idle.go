package main

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"path"
	"time"

	inspect "github.com/shirou/gopsutil/v4/process"
)

const (
	idleProcessors = 1000
	chainLength    = 10
	// idleWindow, at scale 1, makes one clock tick of 10 ms a tenth of a percent.
	idleWindow = 10 * time.Second
)

// generateChains writes flows that each watch a directory, with every processor spelled out.
// Each has one file to pass on, which proves that it runs.
func generateChains(f *fixture) error {
	chains := (f.count + chainLength - 1) / chainLength
	f.count = chains * chainLength
	return writeChains(f, chains)
}

func writeChains(f *fixture, chains int) error {
	f.flow = "chains"
	return f.write(path.Join(flowsDir, f.flow, "main.hcl"), func(w *bufio.Writer) error {
		fmt.Fprint(w, "parameter \"inbox\" { type = string }\nparameter \"outbox\" { type = string }\n")
		for chain := range chains {
			name := fmt.Sprintf("chain_%d", chain)
			fmt.Fprintf(w, chainStart, name)
			for step := 1; step < chainLength-1; step++ {
				fmt.Fprintf(w, chainStep, step, step-1, name)
			}
			fmt.Fprintf(w, chainEnd, chainLength-2, name)
			if err := f.writeCopied(name+"/data", name); err != nil {
				return err
			}
		}
		return nil
	})
}

const (
	chainStart = `
flow "%[1]s" {
  processor "get_file" "step_0" {
    directory = "${param.inbox}/%[1]s"
  }
`
	chainStep = `
  processor "update_attribute" "step_%[1]d" {
    from = [step_%[2]d.success]
    set  = { key_%[1]d = "attr.filename + '/%[3]s/%[1]d'" }
  }
`
	chainEnd = `
  processor "put_file" "out" {
    from = [step_%d.success]
    path = "${param.outbox}/%s"
  }
}
`
)

// measureIdle watches a program that has done its work and has nothing more coming.
func measureIdle(ctx context.Context, t *trial) (sample, error) {
	p, err := t.start(ctx, untilStopped)
	if err != nil {
		return nil, err
	}
	defer p.kill()
	expected := bytesIn(t.path(expectedDir))
	if err := p.await("the output of every flow", func() bool { return bytesIn(t.out()) >= expected }); err != nil {
		return nil, err
	}
	window := time.Duration(float64(idleWindow) * t.scale)
	time.Sleep(window / 5) // for the last commits to end

	running, err := inspect.NewProcessWithContext(ctx, int32(p.cmd.Process.Pid))
	if err != nil {
		return nil, p.withLog(err)
	}
	percent, err := running.PercentWithContext(ctx, window)
	if err != nil {
		return nil, p.withLog(err)
	}
	memory, err := running.MemoryInfoWithContext(ctx)
	if err != nil {
		return nil, p.withLog(err)
	}
	s, err := p.stop()
	if err != nil {
		return nil, err
	}
	s[idleCPU] = math.Round(percent*10) / 10 // or a window that ran a little long would turn 1% into under 1%
	s[idleMemory] = float64(memory.RSS) / megabyte
	return s, t.checkOutput()
}
