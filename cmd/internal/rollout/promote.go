package rollout

import (
	"context"
	"fmt"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/source"
	"github.com/weir/weir/runtime/control"
)

// Promotion takes the commit that one environment runs to another.
type Promotion struct {
	Project string
	// Dir is the project's directory in a clone that has the commit.
	Dir string
	// From is the server of the environment FromName.
	From     control.Service
	FromName string
	// OnlyRef, if set, has to name the commit.
	OnlyRef string
	// Options chooses the other environment.
	Options config.Options
	Catalog *schema.Catalog
}

// Compile returns the commit, compiled for the other environment, and the revision that it is from.
func (p Promotion) Compile(ctx context.Context) (*Compiled, control.Revision, error) {
	running, err := p.running(ctx)
	if err != nil {
		return nil, running, err
	}
	files, origin, cleanup, err := source.CheckoutDir(ctx, p.Dir, running.Source.Commit, running.Source.Dir)
	if err != nil {
		return nil, running, fmt.Errorf("cannot read what %s runs: %w", p.FromName, err)
	}
	defer cleanup()
	c, err := compile(files, p.Dir, p.Catalog, p.Options, known(origin))
	if err == nil && c.Valid && c.Project != p.Project {
		err = fmt.Errorf("commit %.10s holds the project %s, and not %s", origin.Commit, c.Project, p.Project)
	}
	return c, running, err
}

func (p Promotion) running(ctx context.Context) (r control.Revision, err error) {
	status, err := p.From.Status(ctx, p.Project)
	if err != nil {
		return r, fmt.Errorf("%s: %w", p.FromName, err)
	}
	switch r = status.Revision; {
	case r.Source.Commit == "":
		return r, fmt.Errorf("revision %d of %s was not applied from a Git commit, so there is nothing to promote; "+
			"commit the project and apply it there", r.Number, p.FromName)
	case r.Source.Dirty:
		return r, fmt.Errorf("revision %d of %s was applied with uncommitted changes, so commit %.10s is not what it runs; "+
			"commit them and apply again there", r.Number, p.FromName, r.Source.Commit)
	case p.OnlyRef == "":
		return r, nil
	}
	_, wanted, cleanup, err := source.CheckoutDir(ctx, p.Dir, p.OnlyRef, r.Source.Dir)
	if err != nil {
		return r, err
	}
	cleanup()
	if wanted.Commit != r.Source.Commit {
		return r, fmt.Errorf("%s runs commit %.10s, and --ref names %.10s, so nothing was promoted", p.FromName, r.Source.Commit, wanted.Commit)
	}
	return r, nil
}
