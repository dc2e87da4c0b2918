package value

import (
	"strings"
	"time"
)

// CanonicalPrefix is the fast path of Parse followed by AppendText: if the result is
// the first n bytes of text, as 71.5 is of the float 71.50, it returns n. It may return
// 0 for any text. Numbers are taken to have a decimal point.
func CanonicalPrefix(t Type, text string) (n int) {
	switch t {
	case TypeString:
		return len(text)
	case TypeInt, TypeFloat, TypeDecimal:
		return canonicalNumber(t, text)
	case TypeBool:
		if text == "true" || text == "false" {
			return len(text)
		}
	case TypeDate:
		if len(text) == len(time.DateOnly) && isCanonicalDate(text) {
			return len(text)
		}
	case TypeTimestamp:
		if len(text) > len(time.DateTime) && isCanonicalDate(text) && isCanonicalClock(text[len(time.DateOnly):]) {
			return len(text)
		}
	}
	return 0
}

func canonicalNumber(t Type, text string) int {
	// Any int of 18 digits fits, and any 15 digits survive a float.
	const intDigits, floatDigits = 18, 15
	whole, rest := cutDigits(strings.TrimPrefix(text, "-"))
	if whole == "" || whole[0] == '0' && len(whole) > 1 {
		return 0
	}
	var fraction string
	if len(rest) > 1 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
		if fraction == "" {
			return 0
		}
	}
	switch {
	case rest != "":
	case t == TypeInt && fraction == "" && len(whole) <= intDigits && text != "-0",
		t == TypeDecimal && len(text) <= maxPlainExponent:
		return len(text)
	case t == TypeFloat && len(whole)+len(fraction) <= floatDigits && !strings.HasPrefix(fraction, "000000"):
		if fraction == "" {
			return len(text)
		}
		return len(strings.TrimSuffix(strings.TrimRight(text, "0"), "."))
	}
	return 0
}

// isCanonicalDate looks at the first ten bytes. It leaves 29 February to the full parser.
func isCanonicalDate(text string) bool {
	lastDay := [...]int{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	month, day := pairAt(text, 5), pairAt(text, 8)
	return pairAt(text, 0) < notPair && pairAt(text, 2) < notPair && text[4] == '-' && text[7] == '-' &&
		month <= 12 && day >= 1 && day <= lastDay[month]
}

// isCanonicalClock looks at T15:04:05 and what follows it.
func isCanonicalClock(text string) bool {
	if text[0] != 'T' || !isHourAndMinute(text[1:]) || text[6] != ':' || pairAt(text, 7) > 59 {
		return false
	}
	zone := text[9:]
	if zone[0] == '.' {
		var fraction string
		if fraction, zone = cutDigits(zone[1:]); fraction == "" || len(fraction) > 9 || fraction[len(fraction)-1] == '0' {
			return false
		}
	}
	return zone == "Z" ||
		len(zone) == len("+07:00") && (zone[0] == '+' || zone[0] == '-') && isHourAndMinute(zone[1:]) && zone[1:] != "00:00"
}

func isHourAndMinute(text string) bool {
	return pairAt(text, 0) <= 23 && text[2] == ':' && pairAt(text, 3) <= 59
}

const notPair = 100

func pairAt(text string, i int) int {
	if !isDigit(text[i]) || !isDigit(text[i+1]) {
		return notPair
	}
	return int(text[i]-'0')*10 + int(text[i+1]-'0')
}
