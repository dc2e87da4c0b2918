package value

import (
	"fmt"
	"time"
	_ "time/tzdata" // a host need not have a zone database
)

// LocalTimeRule picks an instant for a local time that a change of the clocks
// repeats or skips.
type LocalTimeRule uint8

// The rules. The zero rule picks neither, so such a time is an error.
const (
	Earlier LocalTimeRule = iota + 1
	Later
)

// LoadZone finds a zone by its IANA name. The host's own zone has no name here.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("%s is not a time zone; use a name such as UTC or Europe/Berlin", Excerpt(name))
	}
	return zone, nil
}

// Instant returns the instant at which the clocks of s.Zone show what clock shows in UTC.
// An error reads on from the time: "is ambiguous".
func (s Spelling) Instant(clock time.Time) (time.Time, error) {
	if s.Zone == nil || s.Zone == time.UTC {
		return clock, nil
	}
	// No offset exceeds a day, so these two are the offsets on either side of any change.
	const day = 24 * time.Hour
	before, beforeFits := s.withOffsetAt(clock, -day)
	after, afterFits := s.withOffsetAt(clock, day)
	switch {
	case beforeFits && (!afterFits || before.Equal(after)):
		return before, nil
	case afterFits && !beforeFits:
		return after, nil
	case s.LocalTime == 0 && beforeFits:
		return clock, doubt{ErrLocalTime, fmt.Sprintf("is ambiguous: it occurs twice in %s, as the clocks go back", s.Zone)}
	case s.LocalTime == 0:
		return clock, doubt{ErrLocalTime, fmt.Sprintf("does not occur in %s, as the clocks go forward", s.Zone)}
	case before.Before(after) == (s.LocalTime == Earlier):
		return before, nil
	}
	return after, nil
}

// withOffsetAt reads clock with the offset that holds some way off, and reports
// whether that offset also holds at the result.
func (s Spelling) withOffsetAt(clock time.Time, away time.Duration) (time.Time, bool) {
	_, offset := clock.Add(away).In(s.Zone).Zone()
	t := clock.Add(-time.Duration(offset) * time.Second).In(s.Zone)
	_, actual := t.Zone()
	return t, actual == offset
}
