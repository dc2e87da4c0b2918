// Package pace holds the processors that limit, spread and watch a flow's traffic.
package pace

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
)

const (
	// maxHeld is how many FlowFiles may wait for their keys before the queue is left alone.
	maxHeld = 10_000
	// With more keys waiting than manyKeys, their turns are gathered, as each look is at all of them.
	manyKeys = 100
	// longestDebt bounds how long one FlowFile beyond the limit holds up its key.
	longestDebt = 24 * time.Hour
)

// RateDefinition declares control_rate.
func RateDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "control_rate",
		Role:    schema.Transform,
		Summary: "Lets only so many FlowFiles, bytes or other units pass in any period.",
		Doc: "FlowFiles pass at once while the last period has room for them, and otherwise wait on disk, in order. What has passed is remembered " +
			"through a restart. One that is beyond the limit by itself passes alone, and takes up as many periods as it needs, up to a day.\n\n" +
			"With a `key`, each value has the whole rate, and one that waits holds up no other until 10,000 FlowFiles wait.\n\n" +
			"**The rate is for each node.** For one rate in a cluster set `run_on = \"one\"`, or balance the queue by the key.",
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "The FlowFiles, when it is their turn."},
			{Name: schema.Failure, Doc: "FlowFiles whose key or cost could not be evaluated."},
		},
		Example: `flow "gentle" {
  processor "get_file" "inbox" { directory = "in" }

  processor "control_rate" "two_a_minute" {
    from      = [inbox.success]
    max_count = 2
    per       = "1m"
    key       = "attr.customer ?? ''"
  }

  processor "put_file" "out" {
    from = [two_a_minute.success]
    path = "out/{{ flowfile.id }}"
  }
}
`,
		ExampleTest: `test "a_busy_customer_holds_up_no_other" {
  given "gentle.inbox" { attributes = { customer = "busy" } }
  given "gentle.inbox" { attributes = { customer = "busy" } }
  given "gentle.inbox" { attributes = { customer = "busy" } }
  given "gentle.inbox" { attributes = { customer = "calm" } }

  expect "gentle.out" {
    attributes = [{ customer = "busy" }, { customer = "busy" }, { customer = "calm" }, { customer = "busy" }]
  }
}
`,
	}, newRate)
}

type rate struct {
	MaxCount int64            `weir:"max_count" min:"1" doc:"How many FlowFiles pass in a period, or with cost how many units."`
	MaxSize  schema.Size      `weir:"max_size" doc:"How much content passes in a period, instead."`
	Per      time.Duration    `weir:"per" default:"1s" doc:"The period."`
	Cost     *expression.Expr `weir:"cost" doc:"How many units of max_count a FlowFile takes."`
	Key      *expression.Expr `weir:"key" doc:"Gives each of its values a rate of its own. Nil is a failure."`

	windows component.Cache
	// next is when the first of the keys that wait may go on, or zero.
	next time.Time
}

func (c *rate) Validate(schema.Surroundings) []schema.Problem {
	switch {
	case (c.MaxCount > 0) == (c.MaxSize > 0):
		return []schema.Problem{{Detail: "Set either max_count or max_size. For both limits, use two processors."}}
	case c.Cost != nil && c.MaxSize > 0:
		return []schema.Problem{{Property: "cost", Detail: "A cost counts against max_count. Set that instead of max_size."}}
	case c.Per < time.Millisecond:
		return []schema.Problem{{Property: "per", Detail: "The period must be at least 1ms."}}
	}
	return nil
}

func newRate(c *rate, setup component.Setup) (component.Holder, error) {
	limits := component.CacheLimits{TTL: c.Per, MaxSize: 256_000_000}
	if c.Cost != nil || c.MaxSize > 0 {
		limits.TTL = max(c.Per, longestDebt)
	}
	c.windows = setup.Caches.Own(limits)
	return c, nil
}

func (c *rate) Work(s component.HolderSession, batch []*component.FlowFile) error {
	keys := c.hold(s, batch)
	if s.Starting() || !c.next.IsZero() && !c.next.After(s.Now()) {
		keys, c.next = keys[:0], time.Time{}
		for _, bin := range s.AllBins() {
			keys = append(keys, bin.Key)
		}
	}
	// The processor's own cache calls this once for each key.
	err := s.Update(c.windows, keys, func(i int, old []byte) ([]byte, bool) {
		w := readWindow(old, float64(max(c.MaxCount, int64(c.MaxSize))), c.Per, s.Now())
		changed := c.release(s, s.Bin(keys[i]), &w)
		return w.bytes(), changed
	})
	bins, held := s.Held()
	if slot := min(c.Per/slotsPerPeriod, time.Second); bins > manyKeys && c.next.Before(s.Now().Add(slot)) {
		s.ResumeAt(s.Now().Add(slot))
	} else if bins > 0 {
		s.ResumeAt(c.next)
	}
	if held >= maxHeld || held > 0 && c.Key == nil {
		s.HoldBack()
	}
	return err
}

// hold returns the keys that had no FlowFile waiting.
func (c *rate) hold(s component.HolderSession, batch []*component.FlowFile) (keys []string) {
	for _, f := range batch {
		var key string
		var err error
		if c.Key != nil {
			key, err = component.EvalKey(c.Key, s.Env(f, nil))
		}
		if err != nil {
			s.Fail(f, err)
		} else if s.Hold(f, component.Place{Key: key}).Count == 1 {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *rate) release(s component.HolderSession, bin *component.Bin, w *window) (passed bool) {
	s.Release(bin, func(f *component.FlowFile, _ time.Time) (stays bool) {
		cost, err := c.costOf(s, f)
		if err != nil {
			s.Fail(f, err)
			return false
		}
		if !w.admit(cost) {
			if room := w.roomAt(cost); c.next.IsZero() || room.Before(c.next) {
				c.next = room
			}
			return true
		}
		passed = true
		s.Send(f, schema.Success, f.Attrs)
		return false
	})
	return passed
}

func (c *rate) costOf(in component.Input, f *component.FlowFile) (float64, error) {
	switch {
	case c.MaxSize > 0:
		return float64(f.Size()), nil
	case c.Cost == nil:
		return 1, nil
	}
	result, err := c.Cost.Eval(in.Env(f, nil))
	if err != nil {
		return 0, fmt.Errorf("cost: %w", err)
	}
	text, _ := value.Text(result)
	cost, err := strconv.ParseFloat(text, 64)
	if err != nil || cost < 0 || math.IsNaN(cost) || math.IsInf(cost, 0) {
		return 0, fmt.Errorf("cost: %q is not a number from 0", text)
	}
	return cost, nil
}
