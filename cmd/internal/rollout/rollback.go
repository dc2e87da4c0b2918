package rollout

import (
	"context"
	"fmt"

	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/control"
)

// PlanRollback plans the way back to the latest revision that differs from the current one.
// It passes over those that only recorded a commit: going back to one would undo nothing.
func PlanRollback(ctx context.Context, service control.Service, project string) (*plan.Plan, error) {
	history, err := service.History(ctx, project)
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(history); i++ {
		p, err := service.Plan(ctx, project, control.Proposal{RollbackTo: history[i].Number})
		if err != nil || !p.Empty() {
			return p, err
		}
	}
	return nil, fmt.Errorf("the project %s has no earlier revision that differs from the one that it runs", project)
}
