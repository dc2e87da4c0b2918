package pull

import (
	"context"
	"fmt"
	"slices"

	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/control"
)

// follow applies a commit, unless the history has it.
func (f *Follower) follow(ctx context.Context, commit string) *trouble {
	proposal, refusal := f.compile(ctx, commit)
	if refusal != nil {
		return refusal
	}
	history, err := f.service.History(ctx, f.config.Project)
	if err != nil && control.KindOf(err) != control.NotFound {
		return troubleOf(applying, err)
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
	// The base is the revision that the history ended with, so that the apply is stale if
	// someone has applied this very commit and rolled it back since.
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
