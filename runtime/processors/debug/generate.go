// Package debug holds the processors that make data up and show it.
package debug

import (
	"context"
	"fmt"
	"time"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// GenerateDefinition declares generate.
func GenerateDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:          "generate",
		Role:          schema.Source,
		Summary:       "Makes FlowFiles on a schedule, as a trigger or as test data.",
		Every:         time.Minute,
		RunOnOne:      true,
		Relationships: []schema.Relationship{{Name: schema.Success, Doc: "The new FlowFiles."}},
		Example: `flow "heartbeat" {
  processor "generate" "tick" {
    cron     = "30 2 * * *"
    timezone = "Europe/Berlin"
    content  = "alive at {{ now() }}"
  }

  processor "log" "show" { from = [tick.success] }
}
`,
	}, func(c *generate, _ component.Setup) (component.Poller, error) { return c, nil })
}

type generate struct {
	Content    *expression.Template  `weir:"content" doc:"The content of each FlowFile. Without it they are empty."`
	Attributes component.Expressions `weir:"attributes" doc:"The expression of each attribute, by its name."`
	Count      int                   `weir:"count" default:"1" min:"1" doc:"How many FlowFiles to make each time."`
}

func (c *generate) Poll(ctx context.Context, in component.Intake) error {
	return <-in.Submit(ctx, func(s component.SourceSession) error {
		for range c.Count {
			arrival, err := c.make(s.Env())
			if err == nil {
				err = s.Receive(arrival)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *generate) make(env *expression.Env) (a component.Arrival, err error) {
	if c.Content != nil {
		text, err := c.Content.Text(env)
		if err != nil {
			return a, fmt.Errorf("content: %w", err)
		}
		a.Content = component.Bytes([]byte(text))
	}
	a.Attrs, err = component.SetAttributes(a.Attrs, c.Attributes, env)
	return a, err
}
