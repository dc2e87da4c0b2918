package value

import (
	"errors"
	"time"

	"github.com/cockroachdb/apd/v3"
)

var errDurationRange = errors.New("a duration is at most 292 years long")

// shift adds a duration to a timestamp, a date or a duration.
func shift(v any, by time.Duration) (any, error) {
	switch v := v.(type) {
	case time.Time:
		return v.Add(by), nil
	case Date:
		if by%(secondsPerDay*time.Second) != 0 {
			return nil, errors.New("a date moves by whole days only; timestamp(...) gives it a time of day")
		}
		return DateOf(v.Time().Add(by)), nil
	case time.Duration:
		sum, fits := addition.ints(int(v), int(by))
		if !fits {
			return nil, errDurationRange
		}
		return time.Duration(sum), nil
	}
	return nil, ErrMismatch
}

func between(end, start time.Time) (any, error) {
	// Sub saturates rather than overflow.
	elapsed := end.Sub(start)
	if !start.Add(elapsed).Equal(end) {
		return nil, errDurationRange
	}
	return elapsed, nil
}

// scaleDuration multiplies or divides a duration, to the nearest nanosecond.
func scaleDuration(d time.Duration, operation *arithmetic, number any) (any, error) {
	factor, err := AsDecimal(number)
	if err != nil {
		return nil, err
	}
	scaled, err := operation.apply(int(d), factor)
	if err != nil {
		return nil, err
	}
	whole, err := scaled.(Decimal).Round(0, apd.RoundHalfEven)
	if err != nil {
		return nil, errDurationRange
	}
	nanoseconds, err := AsInt(whole)
	if err != nil {
		return nil, errDurationRange
	}
	return time.Duration(nanoseconds), nil
}
