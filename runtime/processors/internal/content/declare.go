package content

import (
	"fmt"
	"strings"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// Build makes a step of a config struct that is its own step. Its Validate, if it has
// one, also compiles its properties, so that what validates is what runs.
func Build[C any, P interface {
	*C
	component.Step
}](c *C, _ component.Setup) (component.Step, error) {
	if validator, ok := any(c).(schema.Validator); ok {
		if problems := validator.Validate(schema.Surroundings{}); len(problems) > 0 {
			return nil, fmt.Errorf("%s: %s", problems[0].Property, problems[0].Detail)
		}
	}
	return P(c), nil
}

// Problems collects what a Validate finds.
type Problems []schema.Problem

// Add notes an error, if there is one, against a property.
func (p *Problems) Add(property string, err error) {
	if err != nil {
		p.Say(property, "For %s, %v.", property, err)
	}
}

// Say notes a problem in a sentence.
func (p *Problems) Say(property, format string, args ...any) {
	detail := fmt.Sprintf(format, args...)
	if strings.HasSuffix(detail, "?.") { // an error that ends in a suggestion
		detail = strings.TrimSuffix(detail, ".")
	}
	*p = append(*p, schema.Problem{Property: property, Detail: detail})
}

// CompileEach compiles the values of a map property.
func CompileEach[T any](p *Problems, property string, sources schema.Map[string], compile func(string) (T, error)) (compiled schema.Map[T]) {
	for _, entry := range sources {
		value, err := compile(entry.Value)
		if err != nil {
			p.Say(property, "For %s in %s, %v.", entry.Key, property, err)
		}
		compiled = append(compiled, schema.Entry[T]{Key: entry.Key, Value: value})
	}
	return compiled
}

// Relationships returns success and failure with their docs.
func Relationships(success, failure string) []schema.Relationship {
	return []schema.Relationship{{Name: schema.Success, Doc: success}, {Name: schema.Failure, Doc: failure}}
}

// Example returns a project in which a processor stands between demo.inbox and demo.out,
// which reads one of its relationships, such as "hash.success".
func Example(processorType, relationship, properties string) string {
	name, _, _ := strings.Cut(relationship, ".")
	if properties != "" {
		properties = "\n" + properties
	}
	return `flow "demo" {
  processor "get_file" "inbox" { directory = "in" }

  processor "` + processorType + `" "` + name + `" {
    from = [inbox.success]` + properties + `
  }

  processor "put_file" "out" {
    from = [` + relationship + `]
    path = "out/{{ flowfile.id }}"
  }
}
`
}
