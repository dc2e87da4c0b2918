package pace

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

const maxWeights = 10_000

// DistributeDefinition declares distribute_load.
func DistributeDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "distribute_load",
		Role:    schema.Transform,
		Summary: "Deals FlowFiles out to several relationships: in turn, by weight or by key.",
		Doc: "Without a `key` the relationships take turns, and each run starts with the heaviest. With one, a value always goes the same way, " +
			"on every node; a relationship that is added or removed moves only its own share of the values. To spread FlowFiles " +
			"over nodes, use `balance` in a `queue` block.",
		Relationships: []schema.Relationship{{Name: schema.Failure, Doc: "FlowFiles without a key."}},
		Example: `flow "spread" {
  processor "get_file" "inbox" { directory = "in" }

  processor "distribute_load" "disks" {
    from    = [inbox.success]
    weights = { large = 2, small = 1 }
  }

  processor "put_file" "large" {
    from = [disks.large]
    path = "large/{{ flowfile.id }}"
  }

  processor "put_file" "small" {
    from = [disks.small]
    path = "small/{{ flowfile.id }}"
  }
}
`,
		ExampleTest: `test "the_large_disk_gets_two_of_three" {
  given "spread.inbox" { content = "1" }
  given "spread.inbox" { content = "2" }
  given "spread.inbox" { content = "3" }

  expect "spread.large" { content = ["1", "3"] }
  expect "spread.small" { content = ["2"] }
}
`,
	}, newDistributor)
}

type distributor struct {
	Weights schema.Map[int]  `weir:"weights,required" min:"0" doc:"The share of each relationship, by its name. Equal ones are round robin, and 0 gets nothing."`
	Key     *expression.Expr `weir:"key" doc:"FlowFiles for which this has the same value go the same way. Nil is a failure."`

	// round has each name as often as its weight, spread evenly.
	round []string
	turns atomic.Uint64
}

func (c *distributor) Relationships() (all []schema.Relationship) {
	for _, w := range c.Weights {
		all = append(all, schema.Relationship{Name: w.Key})
	}
	return all
}

func (c *distributor) total() (sum int) {
	for _, w := range c.Weights {
		sum += min(w.Value, maxWeights+1)
	}
	return sum
}

func (c *distributor) Validate(schema.Surroundings) []schema.Problem {
	if total := c.total(); total < 1 || total > maxWeights {
		return []schema.Problem{{Property: "weights", Detail: fmt.Sprintf("The weights must add up to between 1 and %d.", maxWeights)}}
	}
	return nil
}

// newDistributor gives each turn to whoever is owed most.
func newDistributor(c *distributor, _ component.Setup) (component.Step, error) {
	owed, total := make([]int, len(c.Weights)), c.total()
	for range total {
		most := 0
		for i, w := range c.Weights {
			if owed[i] += w.Value; owed[i] > owed[most] {
				most = i
			}
		}
		owed[most] -= total
		c.round = append(c.round, c.Weights[most].Key)
	}
	return c, nil
}

func (c *distributor) Process(s component.StepSession, f *component.FlowFile) error {
	if c.Key == nil {
		s.Send(c.round[(c.turns.Add(1)-1)%uint64(len(c.round))], f.Attrs)
		return nil
	}
	key, err := component.EvalKey(c.Key, s.Env(f, nil))
	if err == nil {
		s.Send(c.wayOf(key), f.Attrs)
	}
	return err
}

// wayOf is weighted rendezvous hashing.
func (c *distributor) wayOf(key string) (name string) {
	highest := 0.0
	for _, w := range c.Weights {
		draw := (float64(xxhash.Sum64String(w.Key+":"+key)>>12) + 0.5) / (1 << 52)
		if score := float64(w.Value) / -math.Log(draw); score > highest {
			name, highest = w.Key, score
		}
	}
	return name
}
