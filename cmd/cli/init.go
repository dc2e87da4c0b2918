package cli

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"
)

//go:embed all:starter
var starter embed.FS

// starterFiles ends with the project itself, so that an init that failed leaves none.
var starterFiles = []string{gitignore, "samples/orders.csv", "main.test.hcl", "main.hcl"}

const gitignore = ".gitignore"

type initialized struct {
	Project string   `json:"project"`
	Dir     string   `json:"dir"`
	Written []string `json:"written"`
}

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project with a flow, sample data and tests",
		Long: `Write a small project into DIR, which is made if it is missing. It runs as it stands.

No file is ever overwritten, and a directory that holds *.hcl files is refused.`,
		Args: cobra.MaximumNArgs(1),
	}
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := writeStarter(projectDir(args))
		if err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), result)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), result.text())
		return err
	}
	return cmd
}

func writeStarter(dir string) (*initialized, error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		err = checkVacant(dir)
	}
	if err != nil {
		return nil, err
	}
	result := &initialized{Project: projectNameFor(filepath.Base(absolute)), Dir: dir}
	for _, name := range starterFiles {
		content, err := starter.ReadFile("starter/" + name)
		if err == nil {
			content = bytes.Replace(content, []byte(`project "starter"`), []byte("project "+strconv.Quote(result.Project)), 1)
			err = createFile(filepath.Join(dir, name), content)
		}
		if err == nil {
			result.Written = append(result.Written, name)
		} else if name != gitignore || !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return result, nil
}

// checkVacant refuses a directory before anything is written to it.
func checkVacant(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".hcl") && name[0] != '.' {
			return fmt.Errorf("%s exists, so this is a project already; name another directory", filepath.Join(dir, name))
		}
	}
	for _, name := range starterFiles {
		switch _, err := os.Lstat(filepath.Join(dir, name)); {
		case name == gitignore || errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		default:
			return fmt.Errorf("%s exists, and init overwrites nothing; move it, or name another directory", filepath.Join(dir, name))
		}
	}
	return nil
}

func createFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

var (
	accents   = regexp.MustCompile(`\p{Mn}`)
	nameWords = regexp.MustCompile(`[a-z0-9]+`)
	plainPath = regexp.MustCompile(`^[\pL\pN_./:][\pL\pN_./:\\-]*$`)
)

// projectNameFor makes "Café Orders" into "cafe_orders".
func projectNameFor(directory string) string {
	words := nameWords.FindAllString(accents.ReplaceAllString(strings.ToLower(norm.NFKD.String(directory)), ""), -1)
	if len(words) == 0 || words[0][0] <= '9' {
		words = append([]string{"project"}, words...)
	}
	return strings.Join(words, "_")
}

func (r *initialized) text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Made the project %q:\n", r.Project)
	for _, name := range r.Written {
		fmt.Fprintf(&out, "  %s\n", filepath.Join(r.Dir, name))
	}
	if !slices.Contains(r.Written, gitignore) {
		fmt.Fprintf(&out, "Kept your %s. Add /out/ to it, where the flow writes.\n", gitignore)
	}
	out.WriteString("\nNext:\n")
	if dir := r.Dir; filepath.Clean(dir) != "." {
		if !plainPath.MatchString(dir) {
			dir = "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
		}
		fmt.Fprintf(&out, "  cd %s\n", dir)
	}
	out.WriteString(`  weir validate      # check the project
  weir test          # run its tests
  weir run --once    # read samples/, write out/
`)
	return out.String()
}
