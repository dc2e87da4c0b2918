package xlsx

import (
	"math"
	"time"
)

// A sheet holds a time as a float: the days since the start of its calendar.
const (
	day = 24 * time.Hour
	// The days from that start to 1970. Excel takes 1900 for a leap year, so the first holds from March 1900 on.
	daysTo1970, daysFrom1904To1970 = 25569, 24107
	firstTrueSerial, endSerial     = 61, 2958466
	// finePlaces is more decimal places than a spreadsheet writes for a day of our times.
	finePlaces = 14
)

// split returns a serial's whole days and the rest. Arithmetic in a sheet leaves noise below
// a millisecond, so microseconds are kept only where they were meant.
func split(serial float64, microseconds bool) (days int, rest time.Duration) {
	step := time.Millisecond
	if microseconds {
		step = time.Microsecond
	}
	whole := math.Floor(serial)
	return int(whole), time.Duration(math.Round((serial-whole)*float64(day/step))) * step
}

// clockOf returns what a serial shows, as a time in UTC.
func clockOf(serial float64, microseconds, from1904 bool) time.Time {
	days, rest := split(serial, microseconds)
	if from1904 {
		days += daysTo1970 - daysFrom1904To1970
	} else if days < firstTrueSerial-1 {
		days++
	}
	return time.Unix(int64(days-daysTo1970)*int64(day/time.Second), 0).UTC().Add(rest)
}

// serialOf reports whether clockOf gives the same time back.
func serialOf(clock time.Time) (serial float64, exact bool) {
	midnight := clock.Truncate(day)
	serial = float64(midnight.Unix()/int64(day/time.Second)+daysTo1970) + float64(clock.Sub(midnight))/float64(day)
	microseconds := clock.Nanosecond()%int(time.Millisecond) != 0
	return serial, serial >= firstTrueSerial && serial < endSerial && clockOf(serial, microseconds, false).Equal(clock)
}
