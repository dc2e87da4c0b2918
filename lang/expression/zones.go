package expression

import (
	"errors"
	"path"
	"sync"
	"time"

	"github.com/weir/weir/lang/value"
)

// zones spares a zone that comes from data a file read for each record. It holds only
// the clean names of real zones, so it is bounded.
var zones sync.Map

func loadZone(v any) (any, error) {
	name := v.(string)
	if zone, ok := zones.Load(name); ok {
		return zone, nil
	}
	if name == "" {
		return nil, errors.New("the time zone is empty; use a name such as UTC or Europe/Berlin")
	}
	if t, err := time.ParseInLocation("-07:00", name, time.UTC); err == nil {
		return t.Location(), nil
	}
	zone, err := value.LoadZone(name)
	if err == nil && path.Clean(name) == name {
		zones.Store(name, zone)
	}
	return zone, err
}

// zoneSpelling reads the optional zone and choice that start at argument i.
func zoneSpelling(a arguments, i int) value.Spelling {
	spelling := value.Spelling{Zone: optional(a, i, time.UTC)}
	switch optional(a, i+1, "") {
	case "earlier":
		spelling.LocalTime = value.Earlier
	case "later":
		spelling.LocalTime = value.Later
	}
	return spelling
}

// onClock returns the instant at which a zone's clocks show what clock's own do.
func onClock(clock time.Time, spelling value.Spelling) (time.Time, error) {
	t, err := parseAs(value.TypeTimestamp, clock.Format("2006-01-02T15:04:05.999999999"), spelling)
	if err != nil {
		return time.Time{}, err
	}
	return t.(time.Time), nil
}

// onClockOrAfter picks the first of a repeated time, and moves a skipped one forward.
func onClockOrAfter(clock time.Time, zone *time.Location) (time.Time, error) {
	if year := clock.Year(); year < 0 || year > 9999 {
		return clock, errYearRange
	}
	t, err := onClock(clock, value.Spelling{Zone: zone, LocalTime: value.Earlier})
	if err != nil || t.Format(time.DateTime) == clock.Format(time.DateTime) {
		return t, err
	}
	return onClock(clock, value.Spelling{Zone: zone, LocalTime: value.Later})
}

func startOfDay(day value.Date, zone *time.Location) (time.Time, error) {
	return onClockOrAfter(day.Time(), zone)
}
