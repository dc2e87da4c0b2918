package schema

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// A comma is refused: the library would read "1,5GB" as 15 GB.
var sizeSyntax = regexp.MustCompile(`^\d+(\.\d+)? ?[A-Za-z]*$`)

// FormatDuration writes a duration as a user would: "1m", "1d12h".
func FormatDuration(d time.Duration) string {
	days := ""
	if d >= day {
		if days = fmt.Sprintf("%dd", d/day); d%day == 0 {
			return days
		}
	}
	text := (d % day).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return days + text
}

// ParseSize reads a number of bytes: "1GB" is 10^9 of them, "1GiB" 2^30.
func ParseSize(text string) (Size, error) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 || !sizeSyntax.MatchString(text) {
		return 0, fmt.Errorf(`%q is not a size; write a number and a unit, as in "64KB", "512MiB" or "1.5GB"`, text)
	}
	return Size(n), nil
}

var sizeUnits = []struct {
	name  string
	bytes Size
}{
	{"TiB", 1 << 40}, {"TB", 1e12}, {"GiB", 1 << 30}, {"GB", 1e9}, {"MiB", 1 << 20}, {"MB", 1e6}, {"KiB", 1 << 10}, {"KB", 1e3},
}

// String writes the size exactly, in the largest unit that divides it.
func (s Size) String() string {
	for _, unit := range sizeUnits {
		if s != 0 && s%unit.bytes == 0 {
			return fmt.Sprintf("%d%s", s/unit.bytes, unit.name)
		}
	}
	return fmt.Sprintf("%dB", int64(s))
}
