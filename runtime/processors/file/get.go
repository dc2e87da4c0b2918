package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

const (
	afterKeep  = "keep"
	afterMove  = "move"
	growthRead = "read"

	attrPath         = "path"
	attrAbsolutePath = "absolute.path"
	attrSize         = "file.size"
	attrModified     = "file.modified"
)

type getConfig struct {
	Directory string        `weir:"directory,required" cursor:"true" doc:"The directory to read."`
	Pattern   string        `weir:"pattern" default:"*" doc:"Which files to take: a glob over the path inside the directory. ** stands for any subdirectories, and {a,b} for either."`
	After     string        `weir:"after" default:"keep" enum:"keep,delete,move" doc:"What becomes of a file once its data is safe in weir."`
	MoveTo    string        `weir:"move_to" doc:"The directory that files are moved to. They keep their subdirectories, and a name that is taken gets the time added."`
	Settle    time.Duration `weir:"settle" default:"1s" doc:"How long a file must be unchanged, by its mtime and ctime, before it is read."`
	OnGrowth  string        `weir:"on_growth" default:"fail" enum:"fail,read" doc:"What to do with a kept file that has only grown: send it to failure, or read all of it again."`
}

func (c *getConfig) Validate(schema.Surroundings) (problems []schema.Problem) {
	add := func(property, detail string) {
		problems = append(problems, schema.Problem{Property: property, Detail: detail})
	}
	if c.Directory == "" {
		add("directory", `The directory is empty. Write "." for the project's own.`)
	}
	if fault := patternFault(c.Pattern); fault != "" {
		add("pattern", fault)
	}
	switch {
	case c.After == afterMove && c.MoveTo == "":
		add("after", "Set move_to to the directory that the files are to be moved to.")
	case c.After != afterMove && c.MoveTo != "":
		add("move_to", `This has no effect without after = "move".`)
	case c.MoveTo != "" && filepath.Clean(c.MoveTo) == filepath.Clean(c.Directory):
		add("move_to", "This is the directory that is read. Name another; a subdirectory will do.")
	}
	return problems
}

// GetDefinition declares get_file.
func GetDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:     "get_file",
		Role:     schema.Source,
		RunOnOne: true,
		Every:    time.Second,
		Summary:  "Reads the files in a local directory, each exactly once.",
		Doc: "Files that have settled are taken in the order of their names, whatever their dates. One that " +
			"changes while it is read is left for a later poll. `run --once` waits for the files that it finds " +
			"to settle, and reports one that is still changing after a minute.\n\n" +
			"Dot-files, `*.part` and `*.tmp` are skipped unless `pattern` names them. Hidden directories, links " +
			"to directories, special files, `move_to` and weir's data directory are never read.\n\n" +
			"A kept file is read again when its content differs, not when it is merely touched. One that only " +
			"grew would repeat its old rows, so it goes to `failure` unless `on_growth` is `\"read\"`. A file that " +
			"leaves the directory is forgotten. Each `directory` has its own memory of what was read.\n\n" +
			"A file is deleted or moved only after its data is on disk in weir, and only if it has not changed " +
			"since. For that it is renamed to `.weir-*.claimed` for a moment; leave such a file alone, as the next poll " +
			"deals with it. If the removal fails, it is tried again at each poll, and the file is not read again.",
		Example: `flow "import" {
  processor "get_file" "inbox" {
    directory = "in"
    pattern   = "**/*.csv"
    after     = "move"
    move_to   = "in/done"
  }

  processor "put_file" "copy" {
    from = [inbox.success]
    path = "out/{{ attr.path }}/{{ attr.filename }}"
  }
}
`,
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "One FlowFile for each file.", Carries: graph.Bytes},
			{Name: schema.Failure, Doc: "Kept files that have only grown.", Carries: graph.Bytes},
		},
		Attributes: []schema.Attribute{
			{Name: component.AttrFilename, Doc: "The file's name."},
			{Name: attrPath, Doc: "Its directory, relative to `directory`; `.` at the top."},
			{Name: attrAbsolutePath, Doc: "Its directory, in full."},
			{Name: attrSize, Doc: "Its size in bytes."},
			{Name: attrModified, Doc: "Its mtime, in RFC 3339 and UTC."},
		},
	}, newGetter)
}

type getter struct {
	config      *getConfig
	setup       component.Setup
	root        string
	moveTo      string // empty unless files are moved
	pattern     pattern
	statePrefix string
	patience    time.Duration
	namesAtOnce int
	onMoment    func(moment)

	// checkedRoot is the directoryID of the root when it was last found fit to read.
	checkedRoot uint64
	// free says that the last poll found no claim.
	free bool
	// warned holds the last poll's problems, so that a lasting one is logged once.
	warned map[string]bool
	// sightings holds the last poll's files whose ctime is ahead of this host's clock.
	sightings map[string]sighting
}

func newGetter(config *getConfig, setup component.Setup) (*getter, error) {
	g := &getter{
		config: config, setup: setup, root: setup.Path(config.Directory),
		pattern: newPattern(config.Pattern), statePrefix: statePrefix(config.Directory, setup.WorkDir),
		patience: oncePatience, namesAtOnce: namesAtOnce,
	}
	if config.After == afterMove {
		g.moveTo = setup.Path(config.MoveTo)
	}
	return g, nil
}

// Check says whether the directory is there.
func (g *getter) Check(context.Context) error {
	_, err := os.Stat(g.root)
	return g.explainListing(err)
}

func (g *getter) explainListing(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the directory %s does not exist", g.root)
	case err != nil:
		return fmt.Errorf("cannot list the directory: %w", err)
	}
	return nil
}

// path makes a name, which is relative to the directory and has slashes, absolute.
func (g *getter) path(name string) string { return filepath.Join(g.root, filepath.FromSlash(name)) }

func (g *getter) consumes() bool { return g.config.After != afterKeep }
