package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

// nodeTable is empty unless the project runs on several nodes.
func nodeTable(status *control.Status) string {
	if len(status.Nodes) == 0 {
		return ""
	}
	t := newPlainTable(table.Row{"node", "revision", "queued", "dead letters", ""})
	t.SetColumnConfigs([]table.ColumnConfig{onTheRight(2), onTheRight(3), onTheRight(4)})
	for _, node := range status.Nodes {
		if !node.Answered {
			t.AppendRow(table.Row{cell(node.Name), "-", "-", "-", cell(strings.TrimPrefix(node.Error, "the node "+node.Name+" "))})
			continue
		}
		var queued, dead int64
		for _, p := range node.Processors {
			queued, dead = queued+p.Queued.Count, dead+p.DeadLetters.Count
		}
		var state notes
		state.add(node.Revision < status.Revision.Number, "behind")
		t.AppendRow(table.Row{cell(node.Name), node.Revision, humanize.Comma(queued), humanize.Comma(dead), strings.Join(state, "")})
	}
	return t.Render() + "\n" + silenceLine(status) + "\n"
}

func silentIn(status *control.Status) (names []string) {
	for _, node := range status.Nodes {
		if !node.Answered {
			names = append(names, node.Name)
		}
	}
	return names
}

func silenceLine(status *control.Status) string {
	silent := silentIn(status)
	if len(silent) == 0 {
		return ""
	}
	return printable(fmt.Sprintf("There is no answer from %s, so what is kept there is left out.", strings.Join(silent, ", "))) + "\n"
}

// printSilence writes to standard error, so that a list in JSON stays a list.
func printSilence(cmd *cobra.Command, status *control.Status) {
	fmt.Fprint(cmd.ErrOrStderr(), silenceLine(status))
}

// noteSilence says which nodes a listing lacks. The state of a processor that runs on one node
// lacks none: for state, pass its address.
func (s *session) noteSilence(cmd *cobra.Command, stateOf graph.Address) {
	status, err := s.Status(s.ctx, s.project)
	if err == nil && !slices.ContainsFunc(status.Processors, func(p engine.ProcessorStatus) bool { return p.Address == stateOf && p.Node != "" }) {
		printSilence(cmd, status)
	}
}

func (s *session) silentNodes() []string {
	status, err := s.Status(s.ctx, s.project)
	if err != nil {
		return nil
	}
	return silentIn(status)
}

// reportHandled fails if a retry or a purge has missed a node, so that a part does not pass for the whole.
func reportHandled(cmd *cobra.Command, format *formatFlag, handled control.Handled, text string) error {
	if err := report(cmd, format, handled, text); err != nil || len(handled.Silent) == 0 {
		return err
	}
	return fmt.Errorf("that leaves out %s, from which there is no answer; repeat it later", strings.Join(handled.Silent, ", "))
}
