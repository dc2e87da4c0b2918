package graph

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/netresearch/go-cron"
)

// Schedule says when a processor is triggered. The zero Schedule is "on data".
type Schedule struct {
	Every    time.Duration `json:"every,omitempty"`
	Cron     string        `json:"cron,omitempty"`
	Timezone string        `json:"timezone,omitempty"`
	// Explicit means that the user set Every, so a source may not poll sooner.
	Explicit bool `json:"explicit,omitempty"`
}

const (
	everyHour = 1<<24 - 1
	// searchYears reaches the next 29 February across a century that has none.
	searchYears = 9
)

// As in Unix cron, a day matches if its number or its weekday does.
var cronParser = cron.MustNewParser(
	cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom | cron.Extended,
).WithMaxSearchYears(searchYears)

// Next returns the first tick after the given time.
//
// A cron that names its hours fires once for each: a time that the clock skips fires
// when the gap ends, and a time that it repeats fires the first time only. A cron for
// every hour keeps its pace through both.
func (s Schedule) Next(after time.Time) (time.Time, error) {
	if s.Cron == "" {
		if s.Every <= 0 {
			return time.Time{}, errors.New("the schedule has neither every nor cron")
		}
		return after.Add(s.Every), nil
	}
	zone, err := s.Location()
	if err != nil {
		return time.Time{}, err
	}
	spec, err := parseCron(s.Cron)
	if err != nil {
		return time.Time{}, err
	}
	next := nextTick(spec, after.In(zone))
	if next.IsZero() {
		return next, fmt.Errorf("%q names a day that never comes", s.Cron)
	}
	return next, nil
}

// Location returns the zone of the cron, which is UTC unless Timezone is set.
func (s Schedule) Location() (*time.Location, error) {
	zone, err := time.LoadLocation(s.Timezone)
	// Local would differ from node to node.
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf(`%q is not a time zone; use a name such as "Europe/Berlin" or "UTC"`, s.Timezone)
	}
	return zone, nil
}

func parseCron(text string) (*cron.SpecSchedule, error) {
	if n := len(strings.Fields(text)); n != 5 && n != 6 || strings.Contains(text, "=") {
		return nil, fmt.Errorf("%q is not five fields (minute, hour, day, month, weekday), or six with seconds first", text)
	}
	parsed, err := cronParser.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a cron schedule: %w", text, err)
	}
	spec := parsed.(*cron.SpecSchedule)
	spec.Location = time.UTC
	return spec, nil
}

// nextTick searches one stretch of constant offset at a time. The library sees only
// wall-clock readings, dressed as UTC, and so never meets a clock change.
func nextTick(spec *cron.SpecSchedule, after time.Time) time.Time {
	namesHours := spec.Hour&everyHour != everyHour
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		offset := offsetAt(from)
		start, end := from.ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			// Beyond its table of changes, ZoneBounds ends a leap year a day early.
			end = from.Add(24 * time.Hour)
		}
		earliest := from.UTC().Add(offset)
		if namesHours && !start.IsZero() {
			// The readings before the one that the old clock would have shown have had their
			// turn. Those from there on have not, even if the new clock skipped them.
			resume := start.UTC().Add(offsetAt(start.Add(-time.Second)))
			if from.Equal(start) || resume.After(earliest) {
				earliest = resume
			}
		}
		reading := spec.Next(earliest.Add(-time.Second))
		if reading.IsZero() {
			return reading
		}
		tick := reading.Add(-offset).In(after.Location())
		if tick.Before(from) {
			return from
		}
		if end.IsZero() || tick.Before(end) {
			return tick
		}
		from = end
	}
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
