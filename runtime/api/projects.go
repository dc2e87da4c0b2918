package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/api/wire"
	"github.com/weir/weir/runtime/control"
)

type inProject struct {
	Project string `path:"project"`
}

type withBody[T any] struct {
	Project string `path:"project"`
	Body    T
}

// withGraph spares a graph the generic validation, which would build all of it as maps
// and learn nothing: the node checks it as it decodes it.
func withGraph(op huma.Operation) huma.Operation {
	op.SkipValidateBody, op.MaxBodyBytes = true, maxGraphBytes
	return op
}

func (r router) projects() {
	serve(r, operation("list-projects", "GET /projects", "List the projects"),
		func(ctx context.Context, _ *struct{}) ([]control.Project, error) { return r.Control.Projects(ctx) })

	serve(r, withGraph(operation("plan", "POST /projects/{project}/plan", "Say what a graph or a rollback would change")),
		func(ctx context.Context, in *withBody[control.Proposal]) (*plan.Plan, error) {
			return r.Control.Plan(ctx, in.Project, in.Body)
		})

	serve(r, withGraph(operation("apply", "POST /projects/{project}/apply", "Make a new revision, and wait until it runs")),
		func(ctx context.Context, in *withBody[control.Application]) (*control.Applied, error) {
			return r.Control.Apply(ctx, in.Project, in.Body)
		})

	serve(r, operation("list-revisions", "GET /projects/{project}/history", "List the revisions, newest first"),
		func(ctx context.Context, in *inProject) ([]control.Revision, error) {
			return r.Control.History(ctx, in.Project)
		})

	serve(r, operation("get-status", "GET /projects/{project}/status", "Say how each processor is doing"),
		func(ctx context.Context, in *inProject) (*control.Status, error) {
			return r.Control.Status(ctx, in.Project)
		})

	setStopped := func(stopped bool) func(context.Context, *withBody[wire.Target]) ([]graph.Address, error) {
		return func(ctx context.Context, in *withBody[wire.Target]) ([]graph.Address, error) {
			return r.Control.SetStopped(ctx, in.Project, in.Body.Address, stopped)
		}
	}
	serve(r, operation("start", "POST /projects/{project}/start", "Start processors that were stopped, and list them"), setStopped(false))
	serve(r, operation("stop", "POST /projects/{project}/stop", "Stop processors, and list them"), setStopped(true))
}
