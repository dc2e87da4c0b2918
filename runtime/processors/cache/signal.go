package cache

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
)

// maxSignals keeps sums far from overflow.
const maxSignals = 1 << 40

// signal is the cache's value for one key of notify and wait.
type signal struct {
	Count int64 `json:"count"`
	// Total is how many signals make a whole, if a notify has said so.
	Total      int64             `json:"total,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
	// Marks has, in a shared cache, each processor's last change, by its identity. That
	// change may belong to a transaction that did not commit, and is now tried again.
	Marks map[string]mark `json:"marks,omitempty"`
}

type mark struct {
	Token string `json:"token"`
	// Count and Total are what a wait took.
	Count int64 `json:"count,omitempty"`
	Total int64 `json:"total,omitempty"`
}

// readSignal takes what it cannot read for no signal.
func readSignal(stored []byte) (s signal) {
	if stored != nil && json.Unmarshal(stored, &s) != nil {
		return signal{}
	}
	return s
}

func (s *signal) bytes() []byte {
	stored, _ := json.Marshal(s) // which holds only text and numbers
	return stored
}

func (s *signal) setMark(identity string, m mark) {
	if s.Marks == nil {
		s.Marks = map[string]mark{}
	}
	s.Marks[identity] = m
}

// meeting is the properties by which a notify and a wait find each other.
type meeting struct {
	Key     *expression.Expr                `weir:"key,required" doc:"What a signal and the FlowFiles that wait for it have in common. Nil is a failure."`
	Channel string                          `weir:"channel" default:"default" doc:"A name that keeps the keys of one notify and wait apart from those of others in the project."`
	Cache   schema.Service[component.Cache] `weir:"cache" service:"cache" doc:"Where the signals are kept. Without one they stay on their node, for 24 hours."`

	identity string
	isShared bool
}

func (m *meeting) setUp(setup component.Setup) (err error) {
	if m.Cache.Instance == nil {
		m.Cache.Instance, err = setup.Caches.Node("signals", component.CacheLimits{TTL: defaultTTL, MaxSize: defaultSize})
	}
	m.identity = setup.Identity
	_, m.isShared = m.Cache.Instance.(component.SharedCache)
	return err
}

func (m *meeting) keyOf(in component.Input, f *component.FlowFile) (string, error) {
	key, err := component.EvalKey(m.Key, in.Env(f, nil))
	return component.Key("signal:" + m.Channel + ":" + key), err
}

// evalCount takes a whole number or its text, from least on, and gives 0 for nil if that is allowed.
func evalCount(property string, e *expression.Expr, env *expression.Env, least int64, allowsNil bool) (int64, error) {
	result, err := e.Eval(env)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", property, err)
	} else if result == nil && allowsNil {
		return 0, nil
	}
	text, _ := value.Text(result)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > maxSignals {
		return 0, fmt.Errorf("%s: %q is not a whole number from %d to 2^40", property, text, least)
	}
	return n, nil
}

const signalExample = `flow "batches" {
  processor "get_file" "inbox" { directory = "in" }

  processor "split_text" "lines" { from = [inbox.success] }

  processor "put_file" "pieces" {
    from = [lines.success]
    path = "pieces/{{ flowfile.id }}"
  }

  processor "notify" "delivered" {
    from = [pieces.success]
    key  = "attr['fragment.identifier']"
    drop = ["success"]
  }

  processor "wait" "for_all" {
    from    = [lines.original]
    key     = "flowfile.id"
    signals = "attr['split.count']"
    timeout = "1h"
  }

  processor "put_file" "done" {
    from = [for_all.success]
    path = "done/{{ flowfile.id }}"
  }

  processor "log" "late" { from = [for_all.expired] }
}
`

const signalExampleTest = `test "a_file_is_done_once_all_its_lines_are" {
  given "batches.inbox" { content = "1\n2\n3\n" }

  expect "batches.done" { count = 1 }
}

test "a_line_that_fails_lets_its_file_expire" {
  mock "batches.pieces" {
    fault = "bad_data"
    when  = "attr['fragment.index'] == '2'"
  }

  given "batches.inbox" { content = "1\n2\n3\n" }

  expect "batches.pieces.failure" { count = 1 }
  expect "batches.done" { count = 0 }
  expect "batches.late" { count = 1 }
}
`
