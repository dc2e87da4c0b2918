package main

import (
	"context"
	"embed"
	"slices"
)

//go:embed flows
var flows embed.FS

// A workload is one job, the way to measure it, and what weir must reach on it.
type workload struct {
	name string
	// flow names a directory in flows. Without one, generate writes the flow.
	flow string
	// size counts rows, lines, posts, files, processors or nodes at scale 1.
	size     int
	generate func(*fixture) error
	measure  func(context.Context, *trial) (sample, error)
	// rivals names the programs that take turns with weir, where they are at hand.
	rivals []string
	goals  []goal
}

var smallFootprint = goal{Metric: peakMemory, Relation: under, Bound: 200}

func fasterThanBento(least, aim float64) []goal {
	return []goal{{Metric: rate, Versus: bentoName, Relation: atLeast, Bound: least, Aim: aim}, smallFootprint}
}

var workloads = []workload{
	{
		name: "records", flow: "records", size: 2_000_000, generate: generateRecords(20), measure: measureBatch,
		rivals: []string{bentoName}, goals: fasterThanBento(5, 10),
	},
	{
		name: "logs", flow: "logs", size: 1_000_000, generate: generateLogs, measure: measureBatch,
		rivals: []string{bentoName}, goals: fasterThanBento(5, 10),
	},
	{
		name: "events", flow: "events", size: 500_000, generate: generateEvents, measure: measureBatch,
		rivals: []string{bentoName}, goals: fasterThanBento(8, 20),
	},
	{
		name: "http", flow: "http", size: 200_000, measure: measureThroughput,
		rivals: []string{bentoName}, goals: fasterThanBento(1, 2),
	},
	{
		name: "start", flow: "records", size: 100, generate: generateRecords(1), measure: measureStart,
		rivals: []string{bentoName}, goals: []goal{{Metric: firstOutput, Versus: bentoName, Relation: atMost, Bound: 1}},
	},
	{
		name: "steps", flow: "steps", size: 500_000, generate: generateEvents, measure: measureBatch,
		rivals: []string{eventsName}, goals: []goal{{Metric: rate, Versus: eventsName, Relation: atLeast, Bound: 0.25}},
	},
	{
		name: "files", flow: "files", size: 10_000, generate: generateFiles, measure: measureBatch,
		rivals: []string{copyLoopName}, goals: []goal{{Metric: wallTime, Versus: copyLoopName, Relation: atMost, Bound: 2}},
	},
	{
		name: "latency", flow: "http", size: 10_000, measure: measureLatency,
		rivals: []string{bentoName}, goals: []goal{{Metric: p99Latency, Relation: under, Bound: 20}},
	},
	{
		name: "idle", size: idleProcessors, generate: generateChains, measure: measureIdle,
		goals: []goal{{Metric: idleCPU, Relation: under, Bound: 1}, {Metric: idleMemory, Relation: under, Bound: 100}},
	},
	{
		name: "validate", size: idleProcessors, generate: generateChains, measure: measureValidate,
		goals: []goal{{Metric: wallTime, Relation: under, Bound: 1}},
	},
	{
		name: "deploy", size: idleProcessors, generate: generateChains, measure: measureDeploy,
		goals: []goal{{Metric: planTime, Relation: under, Bound: 1}, {Metric: applyTime, Relation: under, Bound: 1}},
	},
	{
		name: "balance", flow: "balance", size: 1_000_000, generate: generateShortLines, measure: measureBalance,
		goals: []goal{{Metric: rate, Relation: atLeast, Bound: 100_000}},
	},
	{
		name: "transfer", flow: "transfer", size: 100, generate: generateLargeFiles, measure: measureBalance,
		goals: []goal{{Metric: byteRate, Relation: atLeast, Bound: 100}},
	},
	{
		name: "cluster", size: 25, generate: generateForCluster, measure: measureCluster,
		goals: []goal{{Metric: nodesApplied, Relation: atLeast, Bound: 25}},
	},
}

func workloadNames() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

// workloadsNamed returns every workload when there are no names.
func workloadsNamed(names []string) []workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool {
		return len(names) > 0 && !slices.Contains(names, w.name)
	})
}
