package value

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

var errNotTime = errors.New("has a time of day in no known spelling, such as 14:30:00 or 2:30 PM")

// writtenTime is a time as it was written.
type writtenTime struct {
	clock time.Time      // what the clock showed, as if it were in UTC
	zone  *time.Location // a fixed offset, or nil if the text gave none
}

func (s Spelling) parseTimestamp(text string) (time.Time, error) {
	written, err := s.readTime(text)
	switch {
	case err != nil:
		return time.Time{}, err
	case written.zone != nil:
		return onClock(written.clock, written.zone), nil
	}
	return s.Instant(written.clock)
}

// onClock returns the time at which a zone's clocks show what clock shows in UTC.
func onClock(clock time.Time, zone *time.Location) time.Time {
	year, month, day := clock.Date()
	hour, minute, second := clock.Clock()
	return time.Date(year, month, day, hour, minute, second, clock.Nanosecond(), zone)
}

func (s Spelling) readTime(text string) (writtenTime, error) {
	if written, isNumber, err := s.readEpoch(text); isNumber {
		return written, err
	}
	if digits, rest := cutDigits(text); len(digits) == len("20060102150405") {
		text = digits[:8] + "T" + digits[8:] + rest
	}
	date, rest, ok := cutDate(text)
	if !ok {
		return writtenTime{}, errNotDate
	}
	day, err := s.day(date)
	if err != nil || rest == "" {
		return writtenTime{clock: day}, err
	}
	elapsed, rest, err := cutClock(strings.TrimPrefix(strings.TrimLeft(rest, "Tt_:, "), "at "))
	if err != nil {
		return writtenTime{}, err
	}
	zone, err := readZone(rest)
	return writtenTime{day.Add(elapsed), zone}, err
}

// cutClock takes 14:30, 14:30:05.25, 143005 or 2:30 PM off the start of text.
func cutClock(text string) (elapsed time.Duration, rest string, err error) {
	hour, minute, second, rest, ok := cutSexagesimal(text)
	if !ok || minute == "" {
		return 0, "", errNotTime
	}
	if second != "" && rest != "" && (rest[0] == '.' || rest[0] == ',') {
		var fraction string
		fraction, rest = cutDigits(rest[1:])
		if elapsed, ok = fractionOf(fraction, time.Second); !ok {
			return 0, "", errTooFine
		}
	}
	h, m, s := numberOf(hour), numberOf(minute), numberOf(second)
	rest = strings.TrimLeft(rest, " \u00a0\u202f")
	half, after := cutLetters(rest)
	if afternoon := strings.EqualFold(half, "pm"); afternoon || strings.EqualFold(half, "am") {
		if h > 12 {
			return 0, "", errNotTime
		}
		if h, rest = h%12, strings.TrimLeft(after, " "); afternoon {
			h += 12
		}
	}
	if h > 23 || m > 59 || s > 59 {
		return 0, "", errors.New("has a time of day that no clock shows")
	}
	return elapsed + time.Duration(h*3600+m*60+s)*time.Second, rest, nil
}

// cutSexagesimal takes hours and any minutes and seconds, with or without colons.
func cutSexagesimal(text string) (hour, minute, second, rest string, ok bool) {
	hour, rest = cutDigits(text)
	if len(hour) == 4 || len(hour) == 6 {
		return hour[:2], hour[2:4], hour[4:], rest, true
	}
	ok = len(hour) == 1 || len(hour) == 2
	for _, part := range [...]*string{&minute, &second} {
		if after, found := strings.CutPrefix(rest, ":"); found {
			*part, rest = cutDigits(after)
			ok = ok && len(*part) == 2
		}
	}
	return hour, minute, second, rest, ok
}

func numberOf(digits string) (n int) {
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

var errTooFine = errors.New("is finer than a nanosecond")

// fractionOf returns the part of a unit that the digits after a decimal point stand for.
func fractionOf(digits string, unit time.Duration) (part time.Duration, exact bool) {
	for _, digit := range []byte(strings.TrimRight(digits, "0")) {
		if unit%10 != 0 {
			return 0, false
		}
		unit /= 10
		part += time.Duration(digit-'0') * unit
	}
	return part, true
}

// readZone reads Z, UTC, +01:00 or GMT+1. Other abbreviations are not unique: IST has three meanings.
func readZone(text string) (*time.Location, error) {
	if text == "" {
		return nil, nil
	}
	name, offset := cutLetters(text)
	switch strings.ToUpper(name) {
	case "", "Z", "UT", "UTC", "GMT":
	default:
		return nil, doubt{ErrZone, fmt.Sprintf("is ambiguous: %s is not an offset such as +01:00", Excerpt(name))}
	}
	if offset == "" {
		return time.UTC, nil
	}
	hour, minute, second, rest, ok := cutSexagesimal(offset[1:])
	// Go and mail repeat the zone's name after its offset.
	if name, after := cutLetters(strings.TrimLeft(rest, " (")); name != "" && rest[0] == ' ' {
		rest = strings.TrimPrefix(after, ")")
	}
	sign := strings.IndexByte("- +", offset[0]) - 1
	if !ok || second != "" || rest != "" || sign*sign != 1 || numberOf(hour) > 23 || numberOf(minute) > 59 {
		return nil, errNotTime
	}
	if seconds := numberOf(hour)*3600 + numberOf(minute)*60; seconds != 0 {
		return time.FixedZone("", sign*seconds), nil
	}
	return time.UTC, nil
}
