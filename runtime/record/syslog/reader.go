package syslog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/leodido/go-syslog/v4"
	"github.com/leodido/go-syslog/v4/rfc3164"
	"github.com/leodido/go-syslog/v4/rfc5424"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/lines"
	"github.com/weir/weir/runtime/record/internal/model"
)

type reader struct {
	*format
	shape      *record.Shape
	old, later syslog.Machine
	now        time.Time
	scratch    []byte
}

func newReader(f *format) *reader {
	return &reader{
		format: f, now: time.Now(), later: rfc5424.NewMachine(rfc5424.WithOptionalPriority()),
		old: rfc3164.NewMachine(rfc3164.WithOptionalPriority(), rfc3164.WithRFC3339(), rfc3164.WithSecondFractions(), rfc3164.WithLenientDay()),
	}
}

func (r *reader) step(base *lines.Reader) error {
	line, number, err := base.Next()
	if err == nil && len(bytes.TrimSpace(line)) > 0 {
		base.Take(line, number, func() error {
			base.Begin(r.shape, number)
			if err := r.addCells(&base.Builder, line); err != nil {
				return err
			}
			base.End(line)
			return nil
		})
	}
	return err
}

// hasVersion tells RFC 5424, in which a version follows the priority.
func hasVersion(line []byte) bool {
	if line[0] == '<' {
		line = line[bytes.IndexByte(line, '>')+1:]
	}
	return bytes.HasPrefix(line, []byte("1 "))
}

func (r *reader) addCells(out *record.Builder, line []byte) error {
	machine, standard := r.old, "RFC 3164"
	if hasVersion(line) {
		machine, standard = r.later, "RFC 5424"
	}
	parsed, err := machine.Parse(line)
	if err != nil {
		return fmt.Errorf("%s is not a message of %s: %w", value.Excerpt(string(line)), standard, err)
	}
	var m *syslog.Base
	var version *uint8
	var structured any
	switch parsed := parsed.(type) {
	case *rfc3164.SyslogMessage:
		m = &parsed.Base
		m.Message = afterTag(line, m)
	case *rfc5424.SyslogMessage:
		if m, version = &parsed.Base, new(uint8(1)); parsed.StructuredData != nil {
			structured = structuredData(string(line))
		}
	default:
		return fmt.Errorf("%s is not a message of %s", value.Excerpt(string(line)), standard)
	}
	for _, n := range [...]*uint8{m.Priority, m.Facility, m.Severity, version} {
		if n == nil {
			out.Add(value.Any, nil)
		} else {
			r.scratch = strconv.AppendInt(r.scratch[:0], int64(*n), 10)
			out.Add(value.TypeInt, r.scratch)
		}
	}
	at, err := r.instant(m.Timestamp)
	err = cmp.Or(err, out.AddValue(at))
	for _, text := range [...]*string{m.Hostname, m.Appname, m.ProcID, m.MsgID} {
		r.addText(out, text)
	}
	err = cmp.Or(err, out.AddValue(structured))
	r.addText(out, m.Message)
	return err
}

// afterTag returns the message. The library's holds the end of the tag, unless ": " and text follow that.
func afterTag(line []byte, m *syslog.Base) *string {
	if m.Appname == nil || m.Message == nil {
		return m.Message
	}
	text, inTag := *m.Message, false
	switch before := line[:max(len(line)-len(text), 0)]; {
	case bytes.HasSuffix(before, []byte(": ")):
	case bytes.HasSuffix(before, []byte("[")):
		_, text, inTag = strings.Cut(text, "]")
	default:
		text, inTag = strings.CutPrefix(text, *m.Appname)
	}
	if !inTag {
		return m.Message
	}
	if text = strings.TrimPrefix(strings.TrimPrefix(text, ":"), " "); text == "" {
		return nil
	}
	return &text
}

func (r *reader) addText(out *record.Builder, text *string) {
	if text == nil {
		out.Add(value.Any, nil)
		return
	}
	// RFC 5424 marks a message in UTF-8 so.
	r.scratch = append(r.scratch[:0], strings.TrimPrefix(*text, input.ByteOrderMark)...)
	out.Add(value.TypeString, r.scratch)
}

// instant gives a year and a zone to a time that the parser left in the year 0.
func (r *reader) instant(written *time.Time) (any, error) {
	const week, yearsBetweenLeapDays = 7 * 24 * time.Hour, 8
	switch {
	case written == nil:
		return nil, nil
	case written.Year() != 0:
		return *written, nil
	}
	latest := r.now.Add(week)
	for back := 0; back == 0 || r.year == 0 && back <= yearsBetweenLeapDays; back++ {
		clock := written.AddDate(cmp.Or(r.year, latest.Year()-back), 0, 0)
		if clock.Day() != written.Day() || r.year == 0 && clock.After(latest) {
			continue
		}
		return model.Instant(clock, r.spelling)
	}
	return nil, errors.New("the year has no 29 February")
}
