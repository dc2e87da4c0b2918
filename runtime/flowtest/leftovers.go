package flowtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// The fates of a Traffic.
const (
	dropped    = "dropped"
	deadLetter = "dead letter"
)

// fateOf goes by the project's graph, since in the rig's a tap reads everything.
func (r *rig) fateOf(p *graph.Processor, output graph.Output) string {
	isRead := len(r.readers[graph.Connection{Processor: p.Address, Relationship: output.Name}]) > 0
	switch {
	case output.Name == schema.Failure && (p.DeadLetter || !isRead && !output.Dropped):
		return deadLetter
	case output.Dropped:
		return dropped
	}
	return ""
}

// leftovers reports the dead letters and the queued data that the test does not account for.
func (r *rig) leftovers() (failures []Failure) {
	for _, p := range r.test.Graph.Processors {
		on := graph.Connection{Processor: p.Address, Relationship: schema.Failure}
		isDead := slices.ContainsFunc(p.Outputs, func(output graph.Output) bool { return r.fateOf(p, output) == deadLetter })
		isNamed := slices.ContainsFunc(r.test.Expect, func(e config.Expect) bool { return e.Processor == "" && slices.Contains(e.Connections, on) })
		if isDead && r.carried(on) && !isNamed {
			files := r.taps[on].files
			failures = append(failures, Failure{
				Subject: string(p.Address), Line: r.test.At.Start.Line, Detail: r.describe(files),
				Message: fmt.Sprintf("%s; if that is meant, add expect %q", english.Plural(len(files), "unexpected dead letter", ""), nameOf(on)),
			})
		}
		status := r.status[p.Address]
		isMeant := slices.ContainsFunc(r.test.Expect, func(e config.Expect) bool { return e.Processor == p.Address && e.Queued != nil }) ||
			slices.ContainsFunc(r.test.Mocks, func(m config.Mock) bool { return m.Processor == p.Address && m.Fault == config.Unavailable })
		if status.Queued.Count > 0 && p.Enabled && !isMeant {
			failures = append(failures, Failure{
				Subject: string(p.Address), Line: r.test.At.Start.Line,
				Message: strings.TrimSuffix(fmt.Sprintf("%s left in its queue: %s", flowFiles(int(status.Queued.Count)), status.Problem), ": "),
			})
		}
	}
	return failures
}

func (r *rig) warnings() (all []string) {
	for _, p := range r.test.Graph.Processors {
		if queued := int(r.status[p.Address].Queued.Count); queued > 0 && !p.Enabled {
			all = append(all, fmt.Sprintf("%s is not enabled, so it holds back %s.", p.Address, flowFiles(queued)))
		}
		stub := r.stubs[p.Address]
		if stub == nil {
			continue
		}
		for _, claim := range slices.Sorted(maps.Keys(stub.claims)) {
			if count := stub.claims[claim]; claim != "" && count > 1 {
				all = append(all, fmt.Sprintf("%s writes %s to %s. Outside a test, all but the first fail unless it is gone by then.",
					p.Address, flowFiles(count), claim))
			}
		}
	}
	return firstOf(all, maxLines)
}

// traffic lists the relationships in the order in which data reaches them.
func (r *rig) traffic() (all []Traffic) {
	for _, address := range r.flowOrder {
		p := r.processors[address]
		if p == nil {
			continue
		}
		for _, output := range p.Outputs {
			if on := (graph.Connection{Processor: address, Relationship: output.Name}); r.carried(on) {
				t := Traffic{Relationship: nameOf(on), FlowFiles: len(r.taps[on].files), Fate: r.fateOf(p, output)}
				for _, f := range r.taps[on].files {
					t.Records += f.recordCount()
				}
				all = append(all, t)
			}
		}
	}
	return all
}

// describe gives a line for each of the first FlowFiles, and another for the reason why it failed.
func (r *rig) describe(files []*flowFile) (lines []string) {
	for i, f := range files[:min(len(files), maxLines)] {
		attributes := f.Attrs.Map()
		delete(attributes, component.AttrErrorMessage)
		content := show(string(f.content))
		if f.isRecords {
			text, _ := r.contentOf("", f) // JSON holds any record
			content = english.Plural(f.recordCount(), "record", "") + " " + clip(strings.ReplaceAll(strings.TrimSpace(text), "\n", " "))
		}
		lines = append(lines, fmt.Sprintf("FlowFile %d: %s", i+1, content))
		if len(attributes) > 0 {
			lines = append(lines, "  attributes: "+show(objectOf(attributes)))
		}
		if message, failed := f.Attribute(component.AttrErrorMessage); failed {
			lines = append(lines, "  error: "+message)
		}
	}
	if len(files) > maxLines {
		lines = append(lines, fmt.Sprintf("... and %d more", len(files)-maxLines))
	}
	return lines
}
