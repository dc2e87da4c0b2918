package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/config"
)

func newFmtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt [DIR | FILE]...",
		Short: "Lay HCL files out in the canonical style",
		Long: "Lay out the *.hcl files in a directory and below it, and list those that change.\n" +
			"A file that does not parse is reported and left as it is.",
	}
	check := cmd.Flags().Bool("check", false, "change nothing, and exit with 1 if a file would change")
	showDiff := cmd.Flags().Bool("diff", false, "print the changes")
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		result, err := config.FormatFiles(paths, !*check)
		if err != nil {
			return err
		}
		if out := cmd.OutOrStdout(); format.isJSON() {
			err = printJSON(out, result)
		} else {
			printReports(cmd.ErrOrStderr(), result.Diagnostics)
			for _, file := range result.Changed {
				if fmt.Fprintln(out, file.Name); *showDiff {
					fmt.Fprint(out, file.Diff)
				}
			}
		}
		if err == nil && (len(result.Diagnostics) > 0 || *check && len(result.Changed) > 0) {
			return errReported
		}
		return err
	}
	return cmd
}

// withTerraformFlags accepts fmt's flags with one dash too, as CI scripts for Terraform have them.
func withTerraformFlags(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if args[0] == "fmt" && (arg == "-check" || arg == "-diff") {
			args[i] = "-" + arg
		}
	}
	return args
}
