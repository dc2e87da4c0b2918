package value

import "time"

const secondsPerDay = 24 * 60 * 60

// Date is a day of the calendar. It has no zone, so it is the same on every host.
type Date struct{ days int }

// DateOf returns the day that t's own clock shows.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{int(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)}
}

// Time returns the start of the day in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d.days)*secondsPerDay, 0).UTC() }

func (d Date) String() string { return d.Time().Format(time.DateOnly) }
