package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// Each detour here is several processors that together pass a FlowFile on unchanged. The model
// goes straight from the first to the last, so whatever else leaves a detour is a difference.

const shortcut = "(model)"

func (f *flow) inner(kind string, takes form, from []outlet, settings ...string) *processor {
	p := f.add(kind, failingOn(), takes, from...)
	p.settings = append(p.settings, settings...)
	return p
}

func (f *flow) endDetour(first, last *processor, works form, from []outlet) {
	first.model = func(it item, emit func(string, item)) { emit(shortcut, it) }
	first.readers[shortcut], first.reorders = []*processor{last}, true
	f.open = append(f.open, outlet{last, schema.Success, works, looped(from)})
}

// scatter splits FlowFiles, and delays every other piece, so that a set comes in several transactions.
func (f *flow) scatter(from []outlet) (split *processor, pieces []outlet) {
	split = f.inner("split_text", asBytes, from, fmt.Sprint("lines = ", pick(f.random, 1, 1, 2, 500)))
	route := f.inner("route_on_attribute", 0, []outlet{{split, schema.Success, asBytes, false}},
		`routes = { odd = "int(number(attr['fragment.index'])) % 2 == 1" }`)
	f.addRetryLoop([]outlet{{route, "odd", asBytes, false}})
	delayed := f.open[len(f.open)-1]
	f.open = f.open[:len(f.open)-1]
	return split, []outlet{delayed, {route, "unmatched", asBytes, false}}
}

func (f *flow) addMerge(from []outlet) {
	split, pieces := f.scatter(from)
	f.endDetour(split, f.inner("merge_content", asBytes, pieces, "defragment = true"), asBytes, from)
}

// addWait lets each FlowFile wait for a signal from each of its pieces.
func (f *flow) addWait(from []outlet) {
	mark := f.inner("update_attribute", asBytes, from, `set = { own = "flowfile.id" }`)
	split, pieces := f.scatter([]outlet{{mark, schema.Success, asBytes, false}})
	channel := fmt.Sprintf("channel = %q", mark.name)
	f.inner("notify", 0, pieces, channel, `key = "attr.own"`, `total = "attr['fragment.count']"`).dropped = []string{schema.Success}
	wait := f.inner("wait", 0, []outlet{{split, schema.Original, asBytes, false}}, channel, `key = "attr.own"`, "await_total = true")
	wait.dropped = []string{"expired"}
	f.endDetour(mark, wait, asBytes, from)
}

// addDetectors shows a detector each FlowFile, and afterwards a second one its clone. The
// first must find no duplicate, and the second nothing else.
func (f *flow) addDetectors(from []outlet) {
	mark := f.inner("update_attribute", asBytes, from, `set = { own = "flowfile.id" }`)
	f.services = append(f.services, fmt.Sprintf("service \"cache\" %q { shared = %t }", mark.name, f.random.IntN(2) == 0))
	settings := []string{"cache = service." + mark.name, `key = "attr.own"`}
	first := f.inner("detect_duplicate", 0, []outlet{{mark, schema.Success, asBytes, false}}, settings...)
	fork := f.inner("route_on_attribute", 0, []outlet{{first, schema.Success, asBytes, false}}, `routes = { itself = "true", twin = "true" }`)
	second := f.inner("detect_duplicate", 0, []outlet{{fork, "twin", asBytes, false}}, settings...)
	first.dropped, fork.dropped, second.dropped = []string{"duplicate"}, []string{"unmatched"}, []string{"duplicate"}
	last := f.inner("update_attribute", 0, []outlet{{fork, "itself", asBytes, false}, {second, schema.Success, asBytes, false}}, `remove = ["own"]`)
	f.endDetour(mark, last, asBytes, from)
}

type cacheConfig struct {
	Shared bool `weir:"shared" doc:"Whether it is outside."`
}

// cacheDefinition takes the place of the built-in service.
func (l link) cacheDefinition() component.Definition {
	return component.Define(schema.Spec{Type: "cache", Role: schema.Resource}, func(c *cacheConfig, setup component.Setup) (component.Cache, error) {
		if c.Shared {
			return sharedCache{l, setup.Address}, nil
		}
		return setup.Caches.Node(setup.Address, component.CacheLimits{TTL: time.Hour, MaxSize: 1 << 30})
	})
}

type sharedCache struct {
	link
	name string
}

func (c sharedCache) Get(_ context.Context, keys []string) (values [][]byte, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range keys {
		values = append(values, c.cached[c.name+key])
	}
	return values, nil
}

func (c sharedCache) Swap(_ context.Context, changes []component.Swap) (swapped bool, err error) {
	err = c.change(func() {
		swapped = !slices.ContainsFunc(changes, func(s component.Swap) bool { return !bytes.Equal(c.cached[c.name+s.Key], s.Old) })
		for i := 0; swapped && i < len(changes); i++ {
			c.cached[c.name+changes[i].Key] = changes[i].New
		}
	})
	if err == nil && c.unreliable && c.roll(4) == 0 {
		err = errors.New("the connection broke after the effect")
	}
	if err != nil {
		return false, component.Unavailable(err)
	}
	return swapped, nil
}
