// Package syslog is the syslog format: messages of RFC 5424 or RFC 3164, one to a line.
package syslog

import (
	"io"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/example"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/lines"
	"github.com/weir/weir/runtime/record/internal/typed"
)

// Definition declares the syslog service.
func Definition() component.Definition {
	return component.Define(schema.Spec{
		Type:     "syslog",
		Role:     schema.Format,
		ReadOnly: true,
		Summary:  "Reads syslog messages of RFC 5424 and RFC 3164, one to a line.",
		Doc: "The fields are `priority`, `facility`, `severity` and `version` (ints), `timestamp`, `hostname`, `app_name`, " +
			"`proc_id`, `msg_id`, `structured_data` (an object of objects) and `message`. What a message lacks is nil, " +
			"so the files that a syslog daemon writes, which have no priority, read too.",
		Example: example.Converting(`service "syslog" "routers" { timezone = "Europe/Berlin" }`, "service.routers", `"jsonl"`, "jsonl"),
		ExampleTest: example.Test("a_message_has_its_parts", "<34>Oct 11 22:14:15 gate su[71]: login failed\n", "out",
			`{ severity = 2, hostname = "gate", app_name = "su", message = "login failed" }`),
	}, build)
}

// Config holds the properties of a syslog service.
type Config struct {
	lines.Config
	Timezone      string `weir:"timezone" default:"UTC" doc:"The zone of RFC 3164's times, which name none."`
	AmbiguousTime string `weir:"ambiguous_time" default:"fail" enum:"fail,earlier,later" doc:"Which instant to take for a local time that a change of the clocks repeats or skips."`
	Year          int    `weir:"year" min:"0" doc:"The year of RFC 3164's times, which name none. Without it, the latest that puts the time at most a week into the future."`
}

var fields = []value.Field{
	{Name: "priority", Type: value.TypeInt}, {Name: "facility", Type: value.TypeInt}, {Name: "severity", Type: value.TypeInt},
	{Name: "version", Type: value.TypeInt}, {Name: "timestamp", Type: value.TypeTimestamp},
	{Name: "hostname", Type: value.TypeString}, {Name: "app_name", Type: value.TypeString},
	{Name: "proc_id", Type: value.TypeString}, {Name: "msg_id", Type: value.TypeString},
	{Name: "structured_data", Type: value.TypeObject}, {Name: "message", Type: value.TypeString},
}

func (c *Config) times() *typed.Config {
	return &typed.Config{Timezone: c.Timezone, AmbiguousTime: c.AmbiguousTime}
}

// Validate implements schema.Validator.
func (c *Config) Validate(around schema.Surroundings) []schema.Problem {
	return append(c.times().Validate(around), c.Problems()...)
}

// OutputFields implements schema.Shaper.
func (*Config) OutputFields(value.Schema) value.Schema {
	return value.Schema{Fields: fields, Closed: true}
}

type format struct {
	lines.ReadOnly
	charset  input.Charset
	spelling value.Spelling
	year     int
}

func build(config *Config, _ component.Setup) (record.Format, error) {
	rules, err := config.times().Rules()
	if err != nil {
		return nil, err
	}
	charset, err := input.LookUpCharset(config.Encoding)
	return &format{charset: charset, spelling: rules.Spelling, year: config.Year}, err
}

func (f *format) NewReader(source io.Reader) record.Reader {
	r := newReader(f)
	base := lines.NewReader(source, f.charset, r.step)
	r.shape = record.NewShape(fields, base.Origin)
	return base
}
