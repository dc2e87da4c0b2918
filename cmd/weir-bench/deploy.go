package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weir/weir/lang/plan"
)

// clusterChains makes a project of 100 processors, so that all nodes fit one machine.
const clusterChains = 10

func generateForCluster(f *fixture) error {
	f.count = max(f.count, 3)
	return writeChains(f, clusterChains)
}

// measureDeploy times the commands plan and apply, for one change to a project that runs.
func measureDeploy(ctx context.Context, t *trial) (sample, error) {
	c, err := t.startCluster(ctx, 1, nil)
	if err != nil {
		return nil, err
	}
	defer c.kill()
	if err := c.deployChains(ctx); err != nil {
		return nil, err
	}
	s := sample{}
	if s[planTime], err = c.planChange(ctx); err != nil {
		return nil, err
	}
	if s[applyTime], err = c.apply(ctx); err != nil {
		return nil, err
	}
	s[wallTime] = s[planTime] + s[applyTime]
	return s, errors.Join(c.checkChange(ctx), c.stop(s))
}

// measureCluster starts the nodes one after another. While they are idle only the coordinator
// and each of the others talk, so all bytes are the coordinator's, and a follower has its share.
func measureCluster(ctx context.Context, t *trial) (sample, error) {
	began, tap := time.Now(), &wiretap{}
	defer tap.close()
	c, err := t.startCluster(ctx, t.count, tap)
	if err != nil {
		return nil, err
	}
	defer c.kill()
	s := sample{formingTime: time.Since(began).Seconds()}
	if err := c.deployChains(ctx); err != nil {
		return nil, err
	}
	window := time.Duration(float64(idleWindow) * t.scale)
	time.Sleep(window / 5) // for the last commits to end
	before, idleSince := tap.bytes.Load(), time.Now()
	time.Sleep(window)
	s[coordinatorTraffic] = float64(tap.bytes.Load()-before) / time.Since(idleSince).Seconds()
	s[followerTraffic] = s[coordinatorTraffic] / float64(t.count-1)

	if s[planTime], err = c.planChange(ctx); err != nil {
		return nil, err
	}
	before = tap.bytes.Load()
	if s[applyTime], err = c.apply(ctx); err != nil {
		return nil, err
	}
	s[applyTraffic] = float64(tap.bytes.Load() - before) // with what an idle cluster would have sent meanwhile
	status, err := c.status(ctx)
	if err != nil {
		return nil, err
	}
	s[nodesApplied], s[wallTime] = 0, time.Since(began).Seconds()
	for _, n := range status.Nodes {
		if n.Revision == 2 {
			s[nodesApplied]++
		}
	}
	return s, c.checkChange(ctx)
}

func (c *cluster) projectDir() string { return filepath.Join(c.dir, "project") }

func (c *cluster) onProject(command ...string) []string {
	return append(command, c.projectDir(), "--param", "inbox="+c.path(inDir), "--param", "outbox="+c.out())
}

func (c *cluster) apply(ctx context.Context) (seconds float64, err error) {
	seconds, _, err = c.command(ctx, c.onProject("apply", "--auto-approve")...)
	return seconds, err
}

// deployChains returns once every flow of a copy of the project has done its work.
func (c *cluster) deployChains(ctx context.Context) error {
	if err := os.CopyFS(c.projectDir(), os.DirFS(c.path(flowsDir, c.flow))); err != nil {
		return err
	}
	if _, err := c.apply(ctx); err != nil {
		return err
	}
	expected := bytesIn(c.path(expectedDir))
	if err := c.ask("the output of every flow", func() bool { return bytesIn(c.out()) >= expected }); err != nil {
		return err
	}
	return c.checkOutput()
}

// planChange points the first flow at another file, and wants a plan of just that.
func (c *cluster) planChange(ctx context.Context) (seconds float64, err error) {
	path := filepath.Join(c.projectDir(), "main.hcl")
	text, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, bytes.Replace(text, []byte("outbox}/chain_0"), []byte("outbox}/changed"), 1), 0o644)
	}
	if err != nil {
		return 0, err
	}
	seconds, output, err := c.command(ctx, c.onProject("plan", "--format", "json")...)
	if err != nil {
		return 0, err
	}
	var planned plan.Plan
	if err := json.Unmarshal(output, &planned); err != nil || len(planned.Changes) != 1 || planned.Changes[0].Address != "chain_0.out" {
		return 0, errors.Join(fmt.Errorf("wrong output: the plan is not that of the one change:\n%.2000s", output), err)
	}
	return seconds, nil
}

// checkChange has the first flow read its file again, which must now go to the new place.
func (c *cluster) checkChange(ctx context.Context) error {
	if _, err := c.api.ResetState(ctx, "default", "chain_0.step_0", nil); err != nil {
		return err
	}
	changed := filepath.Join(c.out(), "changed")
	if err := c.ask("the output of the changed flow", func() bool { _, err := os.Stat(changed); return err == nil }); err != nil {
		return err
	}
	return checkBytes(c.path(expectedDir, "chain_0"), changed)
}
