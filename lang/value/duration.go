package value

import (
	"fmt"
	"strings"
	"time"
)

// ParseDuration reads a duration such as 30s, 1h30m or 7d. A day is 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	malformed := func() (time.Duration, error) {
		return 0, fmt.Errorf("%s is not a duration such as 30s, 1h30m or 7d, of at most 292 years", Excerpt(text))
	}
	days, rest, hasDays := strings.Cut(text, "d")
	switch {
	case !hasDays:
		days, rest = "0", text
	case rest == "":
		rest = "0"
	case strings.HasPrefix(days, "-"):
		rest = "-" + rest
	default:
		rest = "+" + rest // so that a sign of its own is refused
	}
	dayAsHour, dayErr := time.ParseDuration(days + "h")
	within, err := time.ParseDuration(rest)
	if dayErr != nil || err != nil || strings.Trim(days, "+-.0123456789") != "" {
		return malformed()
	}
	whole, wholeFits := multiplication.ints(int(dayAsHour), 24)
	total, totalFits := addition.ints(whole, int(within))
	if !wholeFits || !totalFits {
		return malformed()
	}
	return time.Duration(total), nil
}
