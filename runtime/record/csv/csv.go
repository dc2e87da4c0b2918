// Package csv is the csv format: delimited text as people and spreadsheets save it.
package csv

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/typed"
)

// Definition declares the csv service.
func Definition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "csv",
		Role:    schema.Format,
		Summary: "Reads and writes delimited text.",
		Doc: "A column is text unless `fields` types it. The reader finds the delimiter, passes over title lines " +
			"and empty rows, and matches declared names in any letter case. A row that cannot be read fails alone.\n\n" +
			"The writer's columns are those of all its records, in the order in which they first appear. " +
			"When it appends to a file, it follows that file's header.",
		Example: `service "csv" "orders" {
  fields   = { id = "int", placed = "timestamp", total = "decimal" }
  timezone = "Europe/Berlin"
}

flow "orders" {
  processor "get_file" "inbox" {
    directory = "inbox"
    pattern   = "*.csv"
  }

  processor "route_record" "triage" {
    from   = [inbox.success]
    reader = service.orders
    routes = { large = "record.total >= 1000" }
    drop   = ["unmatched"]
  }

  processor "put_file" "large" {
    from        = [triage.large]
    writer      = service.orders
    path        = "out/large.csv"
    on_conflict = "append"
  }
}
`,
	}, build)
}

// Config holds the properties of a csv service.
type Config struct {
	typed.Config
	Delimiter      string   `weir:"delimiter" doc:"The character between cells. Without it, the reader finds a comma, semicolon, tab or pipe, and the writer uses a comma."`
	Header         bool     `weir:"header" default:"true" doc:"Whether a row names the columns."`
	Columns        []string `weir:"columns" doc:"The columns to write, in order; other fields are left out. For the reader, the names of the columns if there is no header, and otherwise names that the header must hold."`
	Encoding       string   `weir:"encoding" default:"utf-8" doc:"The IANA name of the character encoding, such as windows-1252. A byte order mark overrules it when reading."`
	Quoting        string   `weir:"quoting" default:"minimal" enum:"minimal,all,none" doc:"Which cells the writer puts in quotes. With none, the reader too takes a quote for an ordinary character."`
	LineEnding     string   `weir:"line_ending" default:"lf" enum:"lf,crlf" doc:"What the writer ends a row with."`
	ByteOrderMark  bool     `weir:"byte_order_mark" default:"false" doc:"Whether the writer starts UTF-8 with a byte order mark, by which Excel recognises it."`
	EscapeFormulas bool     `weir:"escape_formulas" default:"true" doc:"Whether the writer puts an apostrophe before text that a spreadsheet would run as a formula."`
}

// Validate implements schema.Validator.
func (c *Config) Validate(around schema.Surroundings) []schema.Problem {
	problems := c.Config.Validate(around)
	add := func(property, format string, args ...any) {
		problems = append(problems, schema.Problem{Property: property, Detail: fmt.Sprintf(format, args...)})
	}
	if c.Delimiter != "" && !isDelimiter(c.Delimiter) {
		add("delimiter", `%q is not one character other than a quote or a line break; a tab is "\t"`, c.Delimiter)
	}
	if charset, err := input.LookUpCharset(c.Encoding); err != nil {
		add("encoding", "%v", err)
	} else if c.ByteOrderMark && !charset.IsUTF8() && !charset.IsUTF16() {
		add("byte_order_mark", "%s has no byte order mark", c.Encoding)
	}
	return append(problems, c.CheckColumns(c.Columns, c.Header)...)
}

func isDelimiter(text string) bool {
	return utf8.ValidString(text) && utf8.RuneCountInString(text) == 1 && !strings.ContainsAny(text, "\"\r\n")
}

// OutputFields implements schema.Shaper.
func (c *Config) OutputFields(in value.Schema) value.Schema {
	out := c.Config.OutputFields(in)
	out.Rest = value.TypeString
	for _, name := range c.Columns {
		if _, listed := out.Lookup(name); !listed {
			out = out.With(name, value.TypeString)
		}
	}
	out.Closed = !c.Header && len(c.Columns) > 0
	return out
}

type format struct {
	config  *Config
	rules   *typed.Rules
	charset input.Charset
	// required holds the names that a header must have.
	required []string

	readers sync.Pool
	// lastTable spares small FlowFiles with the same header the work of naming their columns.
	lastTable atomic.Pointer[table]
}

func build(config *Config, _ component.Setup) (record.Format, error) {
	rules, err := config.Rules()
	if err != nil {
		return nil, err
	}
	charset, err := input.LookUpCharset(config.Encoding)
	if err != nil {
		return nil, err
	}
	f := &format{config: config, rules: rules, charset: charset}
	for _, field := range config.OutputFields(value.Schema{}).Fields {
		f.required = append(f.required, field.Name)
	}
	return f, nil
}

func (*format) MIMEType() string { return "text/csv" }
