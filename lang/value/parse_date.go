package value

import (
	"errors"
	"strings"
	"time"
)

// DateOrder is a set of orders for a date that is written in numbers. Unless it holds
// exactly one, only a date with one meaning is read.
type DateOrder uint8

// The orders.
const (
	DayFirst DateOrder = 1 << iota
	MonthFirst
	YearFirst
)

var errNotDate = errors.New("is not a date in a known spelling, such as 2027-01-31 or 31 Jan 2027")

// datePart is a day, month or year as it was written. A month's name has no digits.
type datePart struct{ number, digits int }

// writtenDate is the three parts of a date in the order in which they stand.
type writtenDate [3]datePart

// DateOrders returns the orders under which a date that ends in its year exists: both
// for 03/04/2027, DayFirst for 13/04/2027, and none for any other kind of text.
func DateOrders(text string) (orders DateOrder) {
	written, _, ok := cutDate(strings.TrimSpace(text))
	if !ok || !written.needsOrder() || written[2].digits != 4 {
		return 0
	}
	return written.orders()
}

func (w writtenDate) needsOrder() bool {
	return w[0].digits != 4 && w[0].digits != 0 && w[1].digits != 0
}

func (w writtenDate) orders() (orders DateOrder) {
	for _, order := range [...]DateOrder{DayFirst, MonthFirst} {
		if _, ok := w.in(order); ok {
			orders |= order
		}
	}
	return orders
}

// in returns the start of the day, in UTC, if there is such a day.
func (w writtenDate) in(order DateOrder) (time.Time, bool) {
	year, month, day := w[0], w[1], w[2]
	switch order {
	case DayFirst:
		day, month, year = w[0], w[1], w[2]
	case MonthFirst:
		month, day, year = w[0], w[1], w[2]
	}
	if year.digits == 2 { // as POSIX has it: 1969 to 2068
		year.number = 1969 + (year.number+31)%100
	}
	t := time.Date(year.number, time.Month(month.number), day.number, 0, 0, 0, 0, time.UTC)
	_, gotMonth, gotDay := t.Date()
	return t, (year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits >= 1 && day.digits <= 2 &&
		int(gotMonth) == month.number && gotDay == day.number
}

// day settles the order of a written date.
func (s Spelling) day(w writtenDate) (time.Time, error) {
	order := s.DateOrder
	settled := order == DayFirst || order == MonthFirst || order == YearFirst
	switch {
	case w[0].digits == 4:
		order = YearFirst
	case w[2].digits == 2 && !settled:
		return time.Time{}, doubt{ErrDateOrder, "is ambiguous: it has no year of four digits"}
	case w[0].digits == 0:
		order = MonthFirst
	case w[1].digits == 0:
		if order != YearFirst || w[2].digits == 4 {
			order = DayFirst
		}
	case !settled:
		if order = w.orders(); order == DayFirst|MonthFirst {
			if w[0].number != w[1].number {
				return time.Time{}, doubt{ErrDateOrder, "is ambiguous: the day or the month may come first"}
			}
			order = DayFirst
		}
	}
	t, ok := w.in(order)
	switch {
	case ok && order != 0:
		return t, nil
	case w.needsOrder() && w.orders() != 0:
		return t, doubt{ErrDateOrder, "has its day and month in another order than was expected"}
	}
	return t, errors.New("is not a day of the calendar")
}

// cutDate takes a date, and any weekday before it, off the start of text.
func cutDate(text string) (w writtenDate, rest string, ok bool) {
	if digits, rest := cutDigits(text); len(digits) == len("20060102") {
		return writtenDate{partOf(digits[:4]), partOf(digits[4:6]), partOf(digits[6:])}, rest, true
	}
	if word, rest := cutLetters(text); isWeekday(word) {
		text = strings.TrimLeft(rest, "., ")
	}
	for i := range w {
		if i > 0 {
			text = cutDateSeparator(text)
		}
		if w[i], text, ok = cutDatePart(text); !ok {
			return w, "", false
		}
	}
	return w, text, true
}

func cutDateSeparator(text string) string {
	if text != "" && strings.IndexByte("-/.,", text[0]) >= 0 {
		text = text[1:]
	}
	return strings.TrimLeft(text, " ")
}

func cutDatePart(text string) (part datePart, rest string, ok bool) {
	if digits, rest := cutDigits(text); digits != "" {
		switch suffix, after := cutLetters(rest); suffix {
		case "st", "nd", "rd", "th":
			rest = after
		}
		return partOf(digits), rest, len(digits) <= 4
	}
	word, rest := cutLetters(text)
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return datePart{number: int(month)}, rest, true
		}
	}
	return part, "", false
}

func partOf(digits string) datePart { return datePart{numberOf(digits), len(digits)} }

func isWeekday(word string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func cutLetters(text string) (word, rest string) {
	n := 0
	for n < len(text) && (text[n]|0x20)-'a' < 26 {
		n++
	}
	return text[:n], text[n:]
}

func (s Spelling) parseDate(text string) (Date, error) {
	written, err := s.readTime(text)
	if err != nil {
		return Date{}, err
	}
	day := DateOf(written.clock)
	if !day.Time().Equal(written.clock) {
		return Date{}, errors.New("has a time of day, which a date would lose; a timestamp can hold it")
	}
	return day, nil
}
