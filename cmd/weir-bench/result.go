package main

import (
	"math"
	"slices"
	"time"
)

// A metric's value is its key in the JSON report.
type metric string

const (
	wallTime    metric = "wall_seconds"
	cpuTime     metric = "cpu_seconds"
	peakMemory  metric = "peak_mb"
	rate        metric = "per_second"
	firstOutput metric = "first_output_ms"
	p50Latency  metric = "p50_ms"
	p99Latency  metric = "p99_ms"
	refusals    metric = "refused_posts"
	idleCPU     metric = "idle_cpu_percent"
	idleMemory  metric = "idle_mb"
	byteRate    metric = "mb_per_second"
	planTime    metric = "plan_seconds"
	applyTime   metric = "apply_seconds"

	formingTime        metric = "forming_seconds"
	nodesApplied       metric = "nodes_applied"
	followerTraffic    metric = "idle_follower_bytes_per_second"
	coordinatorTraffic metric = "idle_coordinator_bytes_per_second"
	applyTraffic       metric = "apply_bytes"
)

const megabyte = 1e6

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// A sample holds what was measured in one run.
type sample map[metric]float64

type relation string

const (
	atLeast relation = "at least"
	atMost  relation = "at most"
	under   relation = "under"
)

// A goal bounds weir's median of a metric or, with Versus, its ratio to that program's.
type goal struct {
	Metric   metric   `json:"metric"`
	Versus   string   `json:"versus,omitempty"`
	Relation relation `json:"relation"`
	Bound    float64  `json:"bound"`
	Aim      float64  `json:"aim,omitempty"`
}

// A verdict has no value, and is not met, when something that it needs was not measured.
type verdict struct {
	goal
	Value *float64 `json:"value"`
	Met   bool     `json:"met"`
}

type entry struct {
	Program string   `json:"program"`
	Median  sample   `json:"median"`
	Runs    []sample `json:"runs"`
}

type result struct {
	Workload string    `json:"workload"`
	Size     int       `json:"size"`
	Programs []entry   `json:"programs"` // weir is the first
	Targets  []verdict `json:"targets"`
}

func newResult(f *fixture, entries []entry) result {
	r := result{Workload: f.name, Size: f.count, Programs: entries}
	medians := map[string]sample{}
	for i, e := range entries {
		entries[i].Median = medianOf(e.Runs)
		medians[e.Program] = entries[i].Median
	}
	for _, g := range f.goals {
		r.Targets = append(r.Targets, g.judge(medians))
	}
	return r
}

func (g goal) judge(medians map[string]sample) verdict {
	value, measured := medians[weirName][g.Metric]
	if g.Versus != "" {
		other := medians[g.Versus][g.Metric]
		value, measured = value/other, measured && other > 0
	}
	if !measured {
		return verdict{goal: g}
	}
	met := map[relation]bool{atLeast: value >= g.Bound, atMost: value <= g.Bound, under: value < g.Bound}
	return verdict{goal: g, Value: &value, Met: met[g.Relation]}
}

func medianOf(runs []sample) sample {
	median := sample{}
	for m := range runs[0] {
		var values []float64
		for _, run := range runs {
			values = append(values, run[m])
		}
		if median[m] = quantile(values, 0.5); m == peakMemory {
			median[m] = slices.Max(values) // a limit on memory has to hold each time
		}
	}
	return median
}

// quantile interpolates between the two nearest values.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	rank, fraction := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(rank)], sorted[min(int(rank)+1, len(sorted)-1)]
	return low + fraction*(high-low)
}
