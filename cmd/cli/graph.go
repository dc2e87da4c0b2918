package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newGraphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph [DIR]",
		Short: "Draw a project's flows",
		Long:  "Draw a project's flows for Mermaid or Graphviz (dot), or print the compiled graph as JSON.",
		Args:  cobra.MaximumNArgs(1),
	}
	flags, format := addProjectFlags(cmd), addFormatFlag(cmd, "mermaid", "dot")
	flags.allowUnset = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		project, err := flags.load(cmd, projectDir(args))
		if err != nil {
			return err
		}
		switch out := cmd.OutOrStdout(); format.name {
		case formatJSON:
			err = printJSON(out, catalog().Redacted(project.Graph))
		case "dot":
			_, err = fmt.Fprint(out, project.Graph.DOT())
		default:
			_, err = fmt.Fprint(out, project.Graph.Mermaid())
		}
		return err
	}
	return cmd
}
