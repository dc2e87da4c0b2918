package record

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weir/weir/lang/value"
)

const maxEditPlans = 1024

// Edit renames, sets and removes fields, in that order. It works out once for each
// shape which cells to copy, and decodes none of them. It is safe for concurrent use.
type Edit struct {
	Rename map[string]string
	// Set lists the fields whose values Apply is given. A new one goes at the end.
	Set    []value.Field
	Remove []string

	last  atomic.Pointer[editPlan]
	mu    sync.Mutex
	plans map[*Shape]*editPlan
}

type editPlan struct {
	from, to *Shape
	steps    []editStep
	err      error
}

// editStep passes over skip incoming cells, copies the next keep, and then adds the
// value at set, unless that is negative.
type editStep struct{ skip, keep, set int }

// Apply adds the edited record to out, or adds nothing and fails.
func (e *Edit) Apply(out *Builder, r *Record, values []any) error {
	plan := e.last.Load()
	if plan == nil || plan.from != r.Shape {
		plan = e.planFor(r.Shape)
	}
	if plan.err != nil {
		return plan.err
	}
	out.Begin(plan.to, r.Line)
	end := 0
	for _, step := range plan.steps {
		start := skipCells(r.body, end, step.skip)
		end = skipCells(r.body, start, step.keep)
		out.batch.rows = append(out.batch.rows, r.body[start:end]...)
		if step.set < 0 {
			continue
		}
		if err := out.AddValue(values[step.set]); err != nil {
			out.Cancel()
			return fmt.Errorf("set %s: %w", e.Set[step.set].Name, err)
		}
	}
	out.End(nil)
	return nil
}

func (e *Edit) planFor(shape *Shape) *editPlan {
	e.mu.Lock()
	defer e.mu.Unlock()
	plan := e.plans[shape]
	if plan == nil {
		if e.plans == nil || len(e.plans) >= maxEditPlans {
			e.plans = map[*Shape]*editPlan{}
		}
		plan = e.plan(shape)
		e.plans[shape] = plan
	}
	e.last.Store(plan)
	return plan
}

func (e *Edit) plan(shape *Shape) *editPlan {
	plan := &editPlan{from: shape}
	var fields []value.Field
	step := editStep{set: -1}
	endStep := func(set int) {
		step.set = set
		plan.steps = append(plan.steps, step)
		step = editStep{set: -1}
	}
	named := map[string]bool{}
	for _, f := range shape.Fields {
		if renamed, ok := e.Rename[f.Name]; ok {
			f.Name = renamed
		}
		if named[f.Name] {
			plan.err = fmt.Errorf("rename: the record already has a field %q; use set to overwrite it", f.Name)
			return plan
		}
		named[f.Name] = true
		set := slices.IndexFunc(e.Set, func(s value.Field) bool { return s.Name == f.Name })
		switch {
		case slices.Contains(e.Remove, f.Name):
			if step.keep > 0 {
				endStep(-1)
			}
			step.skip++
		case set >= 0:
			fields = append(fields, e.Set[set])
			endStep(set)
			step.skip++
		default:
			fields = append(fields, f)
			step.keep++
		}
	}
	for i, f := range e.Set {
		if !named[f.Name] && !slices.Contains(e.Remove, f.Name) {
			fields = append(fields, f)
			endStep(i)
		}
	}
	if step.keep > 0 {
		endStep(-1)
	}
	plan.to = NewShape(fields, Origin{})
	return plan
}
