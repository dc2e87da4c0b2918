package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/config"
)

type validation struct {
	Valid       bool            `json:"valid"`
	Errors      int             `json:"errors"`
	Warnings    int             `json:"warnings"`
	Unset       []string        `json:"unset_parameters,omitempty"`
	Diagnostics []config.Report `json:"diagnostics"`
}

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [DIR]",
		Short: "Check a project and report every problem",
		Long: "Check a project and its tests, and report every problem. Nothing runs, and no secret is read.\n\n" +
			"Without --env it checks every environment. Where none applies, a parameter without\n" +
			"a value is taken as unknown, and all that does not depend on it is checked.",
		Args: cobra.MaximumNArgs(1),
	}
	flags, format := addProjectFlags(cmd), addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := flags.options()
		if err != nil {
			return err
		}
		project, diags := config.ValidateWithTests(projectDir(args), catalog(), opts)
		errorCount := len(diags.Errs())
		result := validation{
			Valid: errorCount == 0, Errors: errorCount, Warnings: len(diags) - errorCount,
			Unset: project.Unset, Diagnostics: project.Files.Reports(diags),
		}
		if format.isJSON() {
			err = printJSON(cmd.OutOrStdout(), result)
		} else {
			result.print(cmd, project)
		}
		if err == nil && !result.Valid {
			return errReported
		}
		return err
	}
	return cmd
}

func (v validation) print(cmd *cobra.Command, project *config.Project) {
	printReports(cmd.ErrOrStderr(), v.Diagnostics)
	warnings := ""
	if v.Warnings > 0 {
		warnings = ", " + english.Plural(v.Warnings, "warning", "")
	}
	if !v.Valid {
		fmt.Fprintf(cmd.ErrOrStderr(), "The project is not valid: %s%s.\n", english.Plural(v.Errors, "error", ""), warnings)
		return
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "The project is valid: %s%s.\n", english.Plural(len(project.Graph.Processors), "processor", ""), warnings)
	if len(v.Unset) > 0 {
		fmt.Fprintf(out, "Checked without a value for: %s.\n", strings.Join(v.Unset, ", "))
	}
}
