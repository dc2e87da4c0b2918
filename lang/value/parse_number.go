package value

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
)

// DecimalMark is a set of decimal separators. Empty, it leaves the choice to each
// number and takes 1.234 for a fraction; with both, 1.234 is in doubt as 1,234 is.
type DecimalMark uint8

// The decimal separators.
const (
	DecimalPoint DecimalMark = 1 << iota
	DecimalComma
)

const (
	// groupMarks stand between thousands, whatever the decimal separator is.
	groupMarks = " \u00a0\u202f\u2009'\u2019"
	// maxNumberBytes bounds the work, which grows faster than the digits do.
	maxNumberBytes = 10_000
)

var (
	errNotNumber = errors.New("is not a number")
	errTooLarge  = errors.New("is too large for an int; a decimal can hold it")
)

// DecimalMarks returns the separators under which text is a number: both for 1,234
// and for 12, one for 1,5 and none for n/a.
func DecimalMarks(text string) (marks DecimalMark) {
	var scratch [32]byte
	for _, mark := range [...]DecimalMark{DecimalPoint, DecimalComma} {
		if _, ok := appendPlainNumber(scratch[:0], strings.TrimSpace(text), mark); ok {
			marks |= mark
		}
	}
	return marks
}

// appendPlainNumber respells a number with a point, a leading sign and no groups.
func appendPlainNumber(dst []byte, text string, mark DecimalMark) ([]byte, bool) {
	decimal, group := ".", ','
	if mark == DecimalComma {
		decimal, group = ",", '.'
	}
	text, negative := cutSign(text)
	if negative {
		dst = append(dst, '-')
	}
	whole, rest := cutDigits(text)
	dst = append(dst, whole...)
	if len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' {
		dst, rest = appendGroups(dst, rest, group)
	}
	var fraction string
	if after, ok := strings.CutPrefix(rest, decimal); ok {
		fraction, rest = cutDigits(after)
	}
	if whole == "" {
		dst = append(dst, '0')
	}
	if fraction != "" {
		dst = append(append(dst, '.'), fraction...)
	}
	return append(dst, rest...), (whole != "" || fraction != "") && (rest == "" || isExponent(rest))
}

// cutSign knows the typographic minus, and the accountant's (12) and 12-.
func cutSign(text string) (rest string, negative bool) {
	if text != "" && isDigit(text[0]) {
		return strings.CutSuffix(text, "-")
	}
	for _, sign := range [...][2]string{{"-", ""}, {"\u2212", ""}, {"(", ")"}} {
		if strings.HasPrefix(text, sign[0]) && strings.HasSuffix(text, sign[1]) {
			return text[len(sign[0]) : len(text)-len(sign[1])], true
		}
	}
	return strings.TrimPrefix(text, "+"), false
}

// appendGroups takes the groups of three digits that text starts with, all after the
// same mark. Groups of two may come before the last, as in India.
func appendGroups(dst []byte, text string, group rune) (_ []byte, rest string) {
	mark, width := utf8.DecodeRuneInString(text)
	if text == "" || mark != group && !strings.ContainsRune(groupMarks, mark) {
		return dst, text
	}
	start, size, threes := len(dst), 0, 0
	for rest = text; strings.HasPrefix(rest, text[:width]); {
		var digits string
		digits, rest = cutDigits(rest[width:])
		if size = len(digits); size == 3 {
			threes++
		} else if size != 2 || threes > 0 || mark != ',' {
			return dst[:start], text
		}
		dst = append(dst, digits...)
	}
	if size != 3 || len(rest) > 0 && isExponent(rest) {
		return dst[:start], text
	}
	return dst, rest
}

func isExponent(text string) bool {
	if len(text) < 2 || text[0] != 'e' && text[0] != 'E' {
		return false
	}
	if text = text[1:]; text[0] == '+' || text[0] == '-' {
		text = text[1:]
	}
	digits, rest := cutDigits(text)
	return digits != "" && rest == ""
}

// plainNumber respells text under the one decimal separator that fits both it and s.
func (s Spelling) plainNumber(text string) (string, error) {
	if len(text) > maxNumberBytes {
		return "", fmt.Errorf("is longer than the %d characters that a number may have", maxNumberBytes)
	}
	var scratch [2][32]byte
	point, pointFits := appendPlainNumber(scratch[0][:0], text, DecimalPoint)
	comma, commaFits := appendPlainNumber(scratch[1][:0], text, DecimalComma)
	switch {
	case !pointFits && !commaFits:
		return "", errNotNumber
	case s.Decimal == DecimalPoint && !pointFits:
		return "", doubt{ErrDecimalMark, "is not a number with a decimal point"}
	case s.Decimal == DecimalComma && !commaFits:
		return "", doubt{ErrDecimalMark, "is not a number with a decimal comma"}
	case s.Decimal == DecimalComma || !pointFits:
		return string(comma), nil
	case s.Decimal == DecimalPoint || !commaFits || string(point) == string(comma),
		s.Decimal == 0 && !strings.Contains(text, ","):
		return string(point), nil
	}
	return "", doubt{ErrDecimalMark, fmt.Sprintf("is ambiguous: it may be %s or %s", string(point), string(comma))}
}

func (s Spelling) parseInt(text string) (int, error) {
	if s.Decimal == 0 {
		s.Decimal = DecimalPoint | DecimalComma // whoever writes 1.000 for a count rarely means one
	}
	plain, err := s.plainNumber(text)
	if err != nil {
		return 0, err
	}
	if n, err := strconv.Atoi(plain); err == nil {
		return n, nil
	}
	number, _, err := apd.NewFromString(plain)
	if err != nil {
		return 0, errNotNumber
	}
	const intDigits = 19
	switch number.Reduce(number); {
	case number.Exponent < 0:
		return 0, errors.New("is not a whole number")
	case number.Exponent > intDigits:
		return 0, errTooLarge
	}
	n, err := number.Int64()
	if err != nil {
		return 0, errTooLarge
	}
	return int(n), nil
}

func (s Spelling) parseFloat(text string) (float64, error) {
	plain, err := s.plainNumber(text)
	if err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(plain, 64)
	if err != nil {
		return 0, errors.New("is too large for a float")
	}
	return f, nil
}

func (s Spelling) parseDecimal(text string) (Decimal, error) {
	plain, err := s.plainNumber(text)
	if err != nil {
		return Decimal{}, err
	}
	d, err := ParseDecimal(plain)
	if err != nil {
		return d, errors.New("is out of range for a decimal")
	}
	return d, nil
}
