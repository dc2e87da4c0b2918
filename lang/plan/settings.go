package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

// setting is one thing that a user can set, in a form that is equal wherever the meaning is.
type setting struct {
	name string
	// value is a run-time value, or nil if it is not set.
	value     any
	isDefault bool
	form      schema.Form
	isMap     bool
}

func encode(v any) json.RawMessage {
	encoded, err := value.AppendJSON(nil, v)
	if err != nil { // text that is not UTF-8
		encoded, _ = json.Marshal(v)
	}
	return encoded
}

// parse returns nil for what is absent or malformed.
func parse(encoded json.RawMessage) any {
	if encoded == nil {
		return nil
	}
	parsed, _ := value.ParseJSON(string(encoded))
	return parsed
}

// items lists the values of a property, which are several if it is a list or a map.
func items(p *schema.Property, encoded json.RawMessage) []any {
	parsed := parse(encoded)
	if object, ok := parsed.(*value.Object); ok && p.Collection == schema.MapOf {
		return object.Values
	}
	if list, ok := parsed.([]any); ok && p.Collection == schema.ListOf {
		return list
	}
	if parsed == nil {
		return nil
	}
	return []any{parsed}
}

// ownSettings lists a component's properties and the constants that its expressions read.
func (c component) ownSettings() (settings []setting) {
	if c.spec != nil {
		for _, p := range c.spec.Properties() {
			settings = append(settings, propertySetting(p, c.properties[p.Name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.properties)) {
		if c.spec == nil || c.spec.Property(name) == nil {
			// There is no telling whether it is sensitive.
			settings = append(settings, setting{name: name, value: string(c.properties[name]), form: schema.FormSecret})
		}
	}
	for _, scope := range slices.Sorted(maps.Keys(c.constants)) {
		if object, ok := parse(c.constants[scope]).(*value.Object); ok {
			for i, name := range object.Keys {
				_, isMap := object.Values[i].(*value.Object)
				settings = append(settings, setting{name: scope + "." + name, value: orNull(object.Values[i]), isMap: isMap})
			}
		}
	}
	return settings
}

// null is a value that is set to null, unlike one that is not set.
type null struct{}

func orNull(v any) any {
	if v == nil {
		return null{}
	}
	return v
}

func propertySetting(p *schema.Property, encoded json.RawMessage) setting {
	s := setting{name: p.Name, form: p.Form, isMap: p.Collection == schema.MapOf}
	if encoded == nil {
		encoded = p.Default
	}
	if s.value = parse(encoded); s.value == nil {
		return s
	}
	if p.Form != schema.FormSecret && p.Form != schema.FormService {
		if canonical, complete, _ := p.Encode(s.value); complete {
			encoded, s.value = canonical, parse(canonical)
		}
	}
	s.isDefault = string(encoded) == string(p.Default)
	if p.Default == nil && !p.Required && decodesAsUnset(p, string(encoded)) {
		s.value = nil
	}
	return s
}

var zeroes = map[schema.Form]string{
	schema.FormString: `""`, schema.FormSecret: `""`, schema.FormInt: "0", schema.FormNumber: "0",
	schema.FormBool: "false", schema.FormDuration: `"0s"`, schema.FormSize: `"0B"`,
}

func decodesAsUnset(p *schema.Property, encoded string) bool {
	if p.Collection != schema.Single {
		return encoded == "[]" || encoded == "{}"
	}
	return encoded == zeroes[p.Form]
}

// argumentSettings lists the arguments that every processor accepts, but for from and drop.
func (c component) argumentSettings() []setting {
	p := c.processor
	if p == nil {
		return nil
	}
	runOn := "all"
	if c.spec != nil {
		runOn = c.spec.DefaultRunOn()
	}
	var every time.Duration
	if p.Schedule.Explicit {
		every = p.Schedule.Every
	}
	zone := ""
	if p.Schedule.Cron != "" {
		zone = cmp.Or(p.Schedule.Timezone, "UTC")
	}
	queue, retry := graph.DefaultQueue, graph.DefaultRetry
	// Setting one limit lifts the other, so neither is a default on its own.
	if p.Queue.MaxCount != queue.MaxCount || p.Queue.MaxSize != queue.MaxSize {
		queue.MaxCount, queue.MaxSize = 0, 0
	}
	return []setting{
		serviceSetting("reader", p.Reader),
		serviceSetting("writer", p.Writer),
		argument("dead_letter", p.DeadLetter, false),
		argument("every", every, 0),
		argument("cron", strings.Join(strings.Fields(p.Schedule.Cron), " "), ""),
		argument("timezone", zone, "UTC"),
		argument("concurrency", p.Concurrency, 0),
		argument("run_on", p.RunOn, runOn),
		argument("enabled", p.Enabled, true),
		argument("log_level", p.LogLevel, ""),
		argument("description", p.Description, ""),
		argument("queue.max_count", int(p.Queue.MaxCount), int(queue.MaxCount)),
		argument("queue.max_size", schema.Size(p.Queue.MaxSize), schema.Size(queue.MaxSize)),
		argument("queue.order", string(p.Queue.Order), string(queue.Order)),
		argument("queue.expire_after", p.Queue.ExpireAfter, 0),
		argument("queue.dead_letter_size", schema.Size(p.Queue.DeadLetterSize), schema.Size(queue.DeadLetterSize)),
		argument("queue.balance", p.Queue.Balance, ""),
		serviceSetting("queue.backend", p.Queue.Backend),
		argument("retry.attempts", p.Retry.Attempts, retry.Attempts),
		argument("retry.backoff", p.Retry.Backoff, retry.Backoff),
		argument("retry.max_backoff", p.Retry.MaxBackoff, retry.MaxBackoff),
	}
}

// argument takes a zero value, other than false, as not set.
func argument[T comparable](name string, given, standard T) setting {
	s := setting{name: name, value: given, isDefault: given == standard}
	switch v := s.value.(type) {
	case bool:
		return s
	case time.Duration:
		s.value = schema.FormatDuration(v)
	case schema.Size:
		s.value = v.String()
	}
	if given == *new(T) {
		s.value = nil
	}
	return s
}

// defaultFormats is where the compiler puts a format that is named as text.
const defaultFormats = "service.format."

func serviceSetting(name string, address graph.Address) setting {
	s := argument(name, string(address), "")
	s.form = schema.FormService
	return s
}

// sameArguments is the quick form of comparing argumentSettings.
func sameArguments(a, b *graph.Processor) bool {
	return a.Reader == b.Reader && a.Writer == b.Writer && a.DeadLetter == b.DeadLetter && a.Queue == b.Queue &&
		a.Retry == b.Retry && a.Schedule == b.Schedule && a.Concurrency == b.Concurrency && a.RunOn == b.RunOn &&
		a.Enabled == b.Enabled && a.Description == b.Description && a.LogLevel == b.LogLevel
}
