package deploy

import (
	"context"
	"errors"
	"strings"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
	"github.com/weir/weir/runtime/engine/stored"
)

// Plan is part of control.Service.
func (h *Host) Plan(ctx context.Context, project string, proposal control.Proposal) (*plan.Plan, error) {
	p, _, err := h.plan(ctx, project, proposal)
	return p, err
}

func (h *Host) plan(ctx context.Context, project string, proposal control.Proposal) (*plan.Plan, *graph.Graph, error) {
	proposed, err := h.readProposal(project, proposal)
	if err != nil {
		return nil, nil, err
	}
	running, err := h.survey(project)
	if err != nil {
		return nil, nil, err
	}
	if running.Cluster, err = h.member.ClusterID(ctx); err != nil {
		return nil, nil, explain(err)
	}
	running.CheckSecret = func(reference string) error {
		_, err := h.options.Secret(reference)
		return err
	}
	p, next := plan.Make(h.catalog, running, proposed)
	return p, next, nil
}

func (h *Host) readProposal(project string, proposal control.Proposal) (plan.Proposal, error) {
	if number := proposal.RollbackTo; number > 0 {
		r, err := h.revision(project, number)
		if err != nil {
			return plan.Proposal{}, err
		}
		return plan.Proposal{Graph: r.graph, Source: h.entry(project, number).Source, RollbackTo: number}, nil
	}
	g, err := graph.Decode(proposal.Graph)
	switch {
	case err != nil:
		return plan.Proposal{}, control.Errorf(control.Invalid, "%v", err)
	case g.Project != project:
		return plan.Proposal{}, control.Errorf(control.Invalid, "the graph is that of the project %q, not of %q", g.Project, project)
	}
	return plan.Proposal{Graph: g, Source: proposal.Source}, nil
}

// survey says what a project runs and holds.
func (h *Host) survey(project string) (running plan.Running, err error) {
	if latest, exists := h.member.Revision(project); exists {
		r, err := h.revision(project, latest.Number)
		if err != nil {
			return running, err
		}
		running.Revision, running.Graph = r.Number, r.graph
	}
	for _, id := range h.member.Stopped(project) {
		running.Stopped = append(running.Stopped, graph.ID(id))
	}
	running.Holdings, err = engine.Holdings(h.store, project)
	return running, err
}

// Apply is part of control.Service.
func (h *Host) Apply(ctx context.Context, project string, a control.Application) (*control.Applied, error) {
	if err := h.checkApplication(ctx, project, a); err != nil {
		return nil, err
	}
	p, err := h.open(project)
	if err != nil {
		return nil, err
	}
	p.switching.Lock()
	defer p.switching.Unlock()
	if err := h.checkApplication(ctx, project, a); err != nil { // another may have come first
		return nil, err
	}
	made, next, err := h.plan(ctx, project, a.Proposal)
	if err != nil {
		return nil, err
	}
	if len(made.Errors) > 0 {
		return nil, refusal(made.Errors)
	}
	applied := &control.Applied{Revision: h.entry(project, a.Base), Plan: made}
	if a.Base > 0 && made.Empty() && !isNewCommit(made.Source, applied.Revision.Source) {
		return applied, nil
	}
	change, err := p.advance(ctx, made, next)
	if failures, ok := errors.AsType[cannotStart](err); ok {
		return nil, control.Errorf(control.Refused, "nothing was changed, because this cannot start:\n%v", failures)
	} else if err != nil {
		return nil, err
	}
	applied.Revision = h.entry(project, a.Base+1)
	for _, trouble := range append(change.Failures(), change.Check(ctx)...) {
		applied.Warnings = append(applied.Warnings, plan.Notice{Address: trouble.Address, Message: trouble.Reason})
	}
	h.options.Log.Info().Str("project", project).Uint64("revision", a.Base+1).Str("by", control.Caller(ctx)).Msg("applied: " + made.Summary())
	return applied, nil
}

// isNewCommit reports whether a source is worth a revision although nothing changes.
func isNewCommit(proposed, running plan.Source) bool {
	return proposed.Commit != "" && !proposed.Dirty && proposed != running
}

func (h *Host) checkApplication(ctx context.Context, project string, a control.Application) error {
	if h.isLocal() || h.options.Still {
		return control.Errorf(control.Refused, "this is weir run, which follows the project's files; edit those, or apply to a weir server")
	}
	cluster, err := h.member.ClusterID(ctx)
	latest, _ := h.member.Revision(project)
	switch {
	case err != nil:
		return explain(err)
	case a.Cluster != cluster:
		return control.Errorf(control.Stale, "the plan was made for another cluster (%s, and this is %s); plan again", a.Cluster, cluster)
	case a.Base != latest.Number:
		return control.Errorf(control.Stale, "the plan is stale: it starts from revision %d, and %s is at revision %d now; plan again", a.Base, project, latest.Number)
	}
	return nil
}

func refusal(reasons []plan.Notice) error {
	var lines []string
	for _, reason := range reasons {
		lines = append(lines, strings.TrimPrefix(string(reason.Address)+": "+reason.Message, ": "))
	}
	return control.Errorf(control.Refused, "nothing was changed, because the plan cannot be applied:\n%s", strings.Join(lines, "\n"))
}

// advance makes next the revision after the plan's base, and runs it.
func (p *project) advance(ctx context.Context, made *plan.Plan, next *graph.Graph) (*engine.Change, error) {
	encoded, err := graph.Encode(next)
	if err != nil {
		return nil, err
	}
	change, err := p.prepare(p.target(next))
	if err != nil {
		return nil, err
	}
	// A caller that goes away must not leave it open whether the revision was made.
	added, err := p.host.member.Apply(context.WithoutCancel(ctx), p.name, made.Base, draftOf(ctx, made, encoded))
	if err != nil {
		change.Abort()
		return nil, explain(err)
	}
	return change, p.activate(change, &revision{stored.Revision{Number: added.Number, Graph: encoded}, next}, true)
}
