package cache

import (
	"cmp"
	"fmt"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

const maxSignalAttributeBytes = 16 << 10

// NotifyDefinition declares notify.
func NotifyDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "notify",
		Role:    schema.Transform,
		Summary: "Counts a signal under each FlowFile's key, for a wait.",
		Doc:     "Each FlowFile counts exactly once, also through a crash. A signal may come before the FlowFile that waits for it.",
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "The FlowFiles, once they are counted."},
			{Name: schema.Failure, Doc: "FlowFiles for which a property could not be evaluated."},
		},
		Example:     signalExample,
		ExampleTest: signalExampleTest,
	}, func(c *notify, setup component.Setup) (component.Holder, error) { return c, c.setUp(setup) })
}

type notify struct {
	meeting
	Signals    *expression.Expr      `weir:"signals" default:"1" doc:"How many signals the FlowFile counts as."`
	Total      *expression.Expr      `weir:"total" doc:"How many signals there will be under the key, for a wait with await_total. It may be nil for all FlowFiles but one."`
	Attributes component.Expressions `weir:"attributes" doc:"The expression of each attribute that the released FlowFiles get, by its name. The latest signal's count, up to 16 KiB."`
}

func (c *notify) Work(s component.HolderSession, batch []*component.FlowFile) error {
	var keys []string
	sums := map[string]*signal{}
	files, _ := withKeys(s, batch, func(f *component.FlowFile) (string, error) {
		key, err := c.keyOf(s, f)
		if err != nil {
			return "", err
		}
		own, err := c.signalOf(s.Env(f, nil))
		if sum := sums[key]; err == nil && sum != nil {
			sum.add(&own)
		} else if err == nil {
			sums[key], keys = new(own), append(keys, key)
		}
		return key, err
	})
	token, err := s.Pin(c.Cache.Instance)
	if err != nil {
		return err
	}
	err = s.Update(c.Cache.Instance, keys, func(i int, old []byte) ([]byte, bool) {
		stored := readSignal(old)
		if c.isShared {
			if stored.Marks[c.identity].Token == token {
				return nil, false
			}
			stored.setMark(c.identity, mark{Token: token})
		}
		stored.add(sums[keys[i]])
		return stored.bytes(), true
	})
	if err != nil {
		return err
	}
	for _, f := range files {
		s.Send(f, schema.Success, f.Attrs)
	}
	return nil
}

func (c *notify) signalOf(env *expression.Env) (s signal, err error) {
	if s.Count, err = evalCount("signals", c.Signals, env, 1, false); err == nil && c.Total != nil {
		s.Total, err = evalCount("total", c.Total, env, 1, true)
	}
	if err != nil || len(c.Attributes) == 0 {
		return s, err
	}
	attrs, err := component.SetAttributes(component.Attrs{}, c.Attributes, env)
	if s.Attributes = attrs.Map(); err == nil && attrs.Exceeds(maxSignalAttributeBytes) {
		err = fmt.Errorf("the attributes of a signal may take %d KiB", maxSignalAttributeBytes>>10)
	}
	return s, err
}

func (s *signal) add(later *signal) {
	s.Count, s.Total = min(s.Count+later.Count, maxSignals), cmp.Or(later.Total, s.Total)
	if len(later.Attributes) > 0 {
		s.Attributes = later.Attributes
	}
}
