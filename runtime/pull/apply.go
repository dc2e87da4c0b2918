package pull

import (
	"context"
	"fmt"
	"slices"

	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/control"
)

// look reads the history before the repository, and applies only on top of that history. So a
// node that was slow to fetch cannot put its commit over a later one that another has applied.
// It begins again only after a revision that another has made, which is progress too.
func (f *Follower) look(ctx context.Context) (commit string, t *trouble) {
	for {
		history, err := f.service.History(ctx, f.config.Project)
		if commit, t = f.resolve(ctx); t != nil {
			return "", t
		}
		if err != nil && control.KindOf(err) != control.NotFound {
			if commit == f.running { // there is nothing to do, so it takes no quorum
				return commit, nil
			}
			return commit, troubleOf(applying, err)
		}
		f.running = ""
		if t = f.follow(ctx, commit, history); t == nil {
			f.running = commit
		}
		if t == nil || !f.overtaken(ctx, history) {
			return commit, t
		}
	}
}

// overtaken says whether the project has had a revision since its history was read.
func (f *Follower) overtaken(ctx context.Context, history []control.Revision) bool {
	now, _ := f.service.History(ctx, f.config.Project) // then the trouble at hand is reported
	return len(now) > 0 && (len(history) == 0 || now[0].Number != history[0].Number)
}

// follow applies a commit, unless the history has it.
func (f *Follower) follow(ctx context.Context, commit string, history []control.Revision) *trouble {
	proposal, refusal := f.compile(ctx, commit)
	if refusal != nil {
		return refusal
	}
	if at := slices.IndexFunc(history, func(r control.Revision) bool {
		r.Source.Subject = proposal.Source.Subject // it follows from the commit
		return r.Source == proposal.Source
	}); at > 0 {
		return troubleOf(yielding, fmt.Errorf("this commit ran as revision %d, which revision %d by %s has replaced; it is not applied twice, "+
			"so push a new commit, or run weir rollback %[1]d", history[at].Number, history[0].Number, history[0].By))
	} else if at == 0 {
		return nil
	}

	planned, err := f.service.Plan(ctx, f.config.Project, proposal)
	if err != nil {
		return troubleOf(applying, err)
	}
	if len(planned.Errors) > 0 {
		return &trouble{planning, summarize(describeNotices(planned.Errors))}
	}
	application := control.Application{Proposal: proposal, Cluster: planned.Cluster}
	if len(history) > 0 {
		application.Base = history[0].Number
	}
	applied, err := f.service.Apply(ctx, f.config.Project, application)
	if err != nil {
		return troubleOf(applying, err)
	}
	f.log.Info().Str("commit", commit).Uint64("revision", applied.Revision.Number).Str("changes", applied.Revision.Summary).
		Strs("warnings", describeNotices(applied.Warnings)).Msg("applied a commit")
	return nil
}

func describeNotices(notices []plan.Notice) (lines []string) {
	for _, n := range notices {
		if n.Address != "" {
			n.Message = fmt.Sprintf("%s: %s", n.Address, n.Message)
		}
		lines = append(lines, n.Message)
	}
	return lines
}
