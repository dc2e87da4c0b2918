package value

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// EpochUnit is what a time that is written as a number counts. Where it is zero, the
// number of digits must tell.
type EpochUnit time.Duration

// The units. All count from 1970 in UTC, except a spreadsheet's days, which count
// from 30 December 1899 on the local clock.
const (
	EpochSeconds      = EpochUnit(time.Second)
	EpochMilliseconds = EpochUnit(time.Millisecond)
	EpochMicroseconds = EpochUnit(time.Microsecond)
	EpochNanoseconds  = EpochUnit(time.Nanosecond)
	SpreadsheetDays   = EpochUnit(24 * time.Hour)
)

// unitByDigits holds the lengths that are a time between 1973 and 2286 in one unit
// only. Twelve digits are left out, as they may also be 202701311430.
var unitByDigits = map[int]EpochUnit{
	9: EpochSeconds, 10: EpochSeconds, 13: EpochMilliseconds, 16: EpochMicroseconds, 19: EpochNanoseconds,
}

var errOutOfTime = errors.New("is outside the years 0 to 9999")

// readEpoch reads a time that is written as a number.
func (s Spelling) readEpoch(text string) (written writtenTime, isNumber bool, err error) {
	unsigned, negative := strings.CutPrefix(text, "-")
	whole, rest := cutDigits(unsigned)
	var fraction string
	if rest != "" && (rest[0] == '.' || rest[0] == ',') {
		fraction, rest = cutDigits(rest[1:])
	}
	if whole == "" || rest != "" {
		return written, false, nil
	}
	unit := s.Epoch
	if unit == 0 {
		if !negative && (len(whole) == len("20060102") || len(whole) == len("20060102150405")) {
			return written, false, nil
		}
		if unit = unitByDigits[len(whole)]; unit == 0 || negative || whole[0] == '0' {
			return written, true, doubt{ErrEpochUnit,
				"is ambiguous: it may count seconds, a finer unit or a spreadsheet's days"}
		}
	}
	count, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return written, true, errOutOfTime
	}
	if unit == SpreadsheetDays {
		written.clock, err = spreadsheetTime(count, fraction, negative)
	} else {
		written, err = s.unixTime(count, fraction, negative, time.Duration(unit))
	}
	return written, true, err
}

func (s Spelling) unixTime(count int64, fraction string, negative bool, unit time.Duration) (writtenTime, error) {
	const lastSecond, firstSecond = 253402300799, -62167219200
	part, exact := fractionOf(fraction, unit)
	if !exact {
		return writtenTime{}, errTooFine
	}
	perSecond := int64(time.Second / unit)
	seconds, nanoseconds := count/perSecond, count%perSecond*int64(unit)+int64(part)
	if negative {
		seconds, nanoseconds = -seconds, -nanoseconds
	}
	if seconds > lastSecond || seconds < firstSecond {
		return writtenTime{}, errOutOfTime
	}
	t := time.Unix(seconds, nanoseconds).UTC()
	if s.Zone == nil || s.Zone == time.UTC {
		return writtenTime{t, time.UTC}, nil
	}
	_, offset := t.In(s.Zone).Zone()
	return writtenTime{t.Add(time.Duration(offset) * time.Second), time.FixedZone("", offset)}, nil
}

func spreadsheetTime(days int64, fraction string, negative bool) (time.Time, error) {
	// Spreadsheets disagree about the days before March 1900.
	const firstDay, lastDay = 61, 2958465
	if negative || days < firstDay || days > lastDay {
		return time.Time{}, errors.New("is not a spreadsheet's day between March 1900 and 9999")
	}
	part, _ := strconv.ParseFloat("0."+fraction, 64) // nothing but digits
	elapsed := time.Duration(part * float64(SpreadsheetDays)).Round(time.Millisecond)
	return time.Date(1899, time.December, 30+int(days), 0, 0, 0, 0, time.UTC).Add(elapsed), nil
}
