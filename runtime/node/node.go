// Package node wires the store, the Raft state and the engine into one process.
package node

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/raftstate"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
	"github.com/weir/weir/runtime/secrets"
)

// heapFloor makes the collector wait for this much more garbage. A node keeps little
// alive and allocates fast, so by default it would collect hundreds of times a second.
// Nothing touches the memory, so the system never has to back it.
const heapFloor = 32 << 20

// Options configures a Node.
type Options struct {
	// WorkDir is where the project's relative paths start.
	WorkDir, DataDir string
	Definitions      []component.Definition
	// SecretParameters holds the values of the graph's "param:" references.
	SecretParameters map[string]string
	// Log takes a JSON object for each line.
	Log      io.Writer
	LogLevel zerolog.Level
	// Once is engine.Options.Once.
	Once bool
}

// Node runs one project.
type Node struct {
	*engine.Engine
	closers []io.Closer
	ballast []byte
}

// Open opens the data directory, makes g the project's revision, and builds an engine
// from that revision. Close must follow.
func Open(ctx context.Context, g *graph.Graph, options Options) (*Node, error) {
	n := &Node{ballast: make([]byte, heapFloor)}
	if err := n.open(ctx, g, options); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) open(ctx context.Context, g *graph.Graph, o Options) (err error) {
	if o.WorkDir, err = filepath.Abs(o.WorkDir); err != nil {
		return err
	}
	if o.DataDir, err = filepath.Abs(o.DataDir); err != nil {
		return err
	}
	resolver := &secrets.Resolver{WorkDir: o.WorkDir, Parameters: o.SecretParameters}
	log := zerolog.New(redactingWriter{o.Log, resolver}).Level(o.LogLevel).With().Timestamp().Logger()

	if err := makeDataDir(o.DataDir); err != nil {
		return err
	}
	store, err := repos.Open(repos.Options{Dir: o.DataDir, Log: log})
	if err != nil {
		return err
	}
	n.closers = append(n.closers, store)
	member, err := raftstate.Open(ctx, raftstate.Options{Dir: filepath.Join(o.DataDir, "raft"), Log: log})
	if err != nil {
		return err
	}
	n.closers = append(n.closers, member)

	revision, err := apply(ctx, member, g)
	if err != nil {
		return err
	}
	encoded, err := member.Graph(g.Project, revision.Number)
	if err != nil {
		return err
	}
	if g, err = graph.Decode(encoded); err != nil {
		return err
	}
	n.Engine, err = engine.New(store, g, engine.Options{
		Definitions: o.Definitions, Log: log, WorkDir: o.WorkDir, DataDir: o.DataDir,
		Secret: resolver.Resolve, Redact: resolver.Redact, Shared: member, Once: o.Once,
	})
	if err != nil {
		return err
	}
	n.closers = append(n.closers, n.Engine)
	log.Debug().Str("project", g.Project).Uint64("revision", revision.Number).Msg("starting")
	return nil
}

// makeDataDir keeps a new data directory out of Git, since it lies in the project by default.
func makeDataDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := disk.MakeDir(vfs.Default, dir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// apply returns the revision that holds g, which is a new one only if g has changed.
func apply(ctx context.Context, member *raftstate.Member, g *graph.Graph) (raftstate.Revision, error) {
	current, exists := member.Revision(g.Project)
	encoded, err := graph.Encode(g)
	if err != nil {
		return current, err
	}
	if exists {
		if running, err := member.Graph(g.Project, current.Number); err != nil || bytes.Equal(encoded, running) {
			return current, err
		}
	}
	return member.Apply(ctx, g.Project, current.Number, raftstate.Draft{Graph: encoded})
}

// Close stops everything in the reverse of the order in which it was opened.
func (n *Node) Close() (err error) {
	for _, closer := range slices.Backward(n.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}

type redactingWriter struct {
	to       io.Writer
	resolver *secrets.Resolver
}

func (w redactingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.to, w.resolver.Redact(string(line)))
	return len(line), err
}
