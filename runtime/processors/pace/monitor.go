package pace

import (
	"fmt"
	"math"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

const (
	inactive  = "inactive"
	restored  = "restored"
	attrSince = "inactive.since"
)

// MonitorDefinition declares monitor_activity.
func MonitorDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:     "monitor_activity",
		Role:     schema.Transform,
		RunOnOne: true,
		Summary:  "Says when no FlowFile has passed for some time, and when one passes again.",
		Doc: "Each silence is reported once, also through a restart. The time counts anew from a start, and from an apply that changes the processor " +
			"or what reads it, so neither raises a false alarm. In a cluster it runs on one node, which all its FlowFiles go to; " +
			"with `run_on = \"all\"` each node watches its own. At the end of a test, time passes until it reports.",
		Attributes: []schema.Attribute{{Name: attrSince, Doc: "On both kinds of message, when the silence began."}},
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "Every FlowFile, unchanged."},
			{Name: inactive, Doc: "A line of text when the silence has lasted long enough.", Carries: graph.Bytes},
			{Name: restored, Doc: "A line of text when a FlowFile ends a silence that was reported.", Carries: graph.Bytes},
		},
		Example: `flow "watched" {
  processor "get_file" "inbox" { directory = "in" }

  processor "monitor_activity" "pulse" {
    from  = [inbox.success]
    after = "15m"
    drop  = ["success"]
  }

  processor "put_file" "alerts" {
    from        = [pulse.inactive, pulse.restored]
    path        = "alerts.txt"
    on_conflict = "append"
  }
}
`,
		ExampleTest: `test "silence_is_reported_once" {
  now = "2027-01-01T06:00:00Z"

  given "watched.inbox" { content = "the last file" }

  expect "watched.alerts" { content = ["No FlowFile has reached watched.pulse since 2027-01-01T06:00:00Z.\n"] }
}
`,
	}, func(c *monitor, setup component.Setup) (component.Holder, error) {
		c.address, c.state = setup.Address, setup.Caches.Own(component.CacheLimits{MaxSize: math.MaxInt64})
		return c, nil
	})
}

type monitor struct {
	After time.Duration `weir:"after" default:"5m" doc:"How long a silence lasts before it is reported."`

	address string
	// state has one key, while a silence that was reported lasts.
	state component.Cache
	last  time.Time
}

func (c *monitor) Validate(schema.Surroundings) []schema.Problem {
	if c.After <= 0 {
		return []schema.Problem{{Property: "after", Detail: "The time must be more than zero."}}
	}
	return nil
}

func (c *monitor) Work(s component.HolderSession, batch []*component.FlowFile) error {
	if len(batch) > 0 || s.Starting() {
		c.last = s.Now()
	}
	report := func(relationship, format, since string) {
		s.Create(relationship, component.Attrs{}.With(attrSince, since), component.Bytes(fmt.Appendf(nil, format, c.address, since)))
	}
	// The processor's own cache calls this once.
	err := s.Update(c.state, []string{attrSince}, func(_ int, since []byte) ([]byte, bool) {
		silent := !s.Flushing() && s.Reached(c.last.Add(c.After))
		switch {
		case since != nil && len(batch) > 0:
			report(restored, "FlowFiles reach %s again, after none since %s.\n", string(since))
			return nil, true
		case since == nil && silent:
			since = c.last.UTC().AppendFormat(nil, time.RFC3339)
			report(inactive, "No FlowFile has reached %s since %s.\n", string(since))
			return since, true
		}
		return nil, false
	})
	for _, f := range batch {
		s.Send(f, schema.Success, f.Attrs)
	}
	return err
}
