package value

import (
	"bytes"
	"cmp"
	"strings"
	"time"
)

// maxExactInt is the largest size up to which a float64 holds every int.
const maxExactInt = 1 << 53

// Compare orders two numbers, texts, dates, timestamps or durations. Numbers of
// different types compare exactly, by the digits that they are written with.
func Compare(a, b any) (int, error) {
	switch x := a.(type) {
	case int:
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), nil
		}
	case float64:
		if y, ok := b.(float64); ok {
			return cmp.Compare(x, y), nil
		}
	case string:
		return compareAs(x, b, strings.Compare)
	case time.Time:
		return compareAs(x, b, time.Time.Compare)
	case time.Duration:
		return compareAs(x, b, cmp.Compare)
	case Date:
		return compareAs(x, b, func(x, y Date) int { return cmp.Compare(x.days, y.days) })
	}
	if x, ok := FaithfulFloat(a); ok {
		if y, ok := FaithfulFloat(b); ok {
			return cmp.Compare(x, y), nil
		}
	}
	x, y, err := both(AsDecimal, a, b)
	if err != nil {
		return 0, err
	}
	return x.number.Cmp(y.number), nil
}

func compareAs[T any](x T, b any, compare func(T, T) int) (int, error) {
	y, ok := b.(T)
	if !ok {
		return 0, ErrMismatch
	}
	return compare(x, y), nil
}

// FaithfulFloat returns a float that is written with the same value as number, where
// that is quick to tell.
func FaithfulFloat(number any) (float64, bool) {
	switch n := number.(type) {
	case float64:
		return n, true
	case int:
		return float64(n), n >= -maxExactInt && n <= maxExactInt
	case Decimal:
		return n.shortFloat()
	}
	return 0, false
}

// Equal reports whether two values are the same. Nil equals only nil, and the order of
// an object's keys does not count.
//
// Values of different kinds give ErrMismatch, since either answer for "200" and 200 could
// send data the wrong way. Text without a digit, such as "n/a", plainly is no number.
func Equal(a, b any) (bool, error) {
	if a == nil || b == nil {
		return a == nil && b == nil, nil
	}
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return x == y, nil
		}
	case bool:
		return equalAs(x, b, func(x, y bool) (bool, error) { return x == y, nil })
	case []byte:
		return equalAs(x, b, func(x, y []byte) (bool, error) { return bytes.Equal(x, y), nil })
	case []any:
		return equalAs(x, b, equalLists)
	case *Object:
		return equalAs(x, b, equalObjects)
	}
	order, err := Compare(a, b)
	if err != nil && (isWordAndNumber(a, b) || isWordAndNumber(b, a)) {
		return false, nil
	}
	return order == 0 && err == nil, err
}

func isWordAndNumber(a, b any) bool {
	text, ok := a.(string)
	return ok && TypeOf(b).IsNumber() && !strings.ContainsAny(text, "0123456789")
}

func equalAs[T any](x T, b any, equal func(T, T) (bool, error)) (bool, error) {
	y, ok := b.(T)
	if !ok {
		return false, ErrMismatch
	}
	return equal(x, y)
}

// equalLists lets any plain difference decide, and reports a mismatch only without one.
func equalLists(x, y []any) (bool, error) {
	if len(x) != len(y) {
		return false, nil
	}
	var doubt error
	for i := range x {
		same, err := Equal(x[i], y[i])
		if err != nil {
			doubt = err
		} else if !same {
			return false, nil
		}
	}
	return doubt == nil, doubt
}

func equalObjects(x, y *Object) (bool, error) {
	if len(x.Keys) != len(y.Keys) {
		return false, nil
	}
	byKey := make(map[string]any, len(y.Keys))
	for i, key := range y.Keys {
		byKey[key] = y.Values[i]
	}
	aligned := make([]any, len(x.Keys))
	for i, key := range x.Keys {
		var found bool
		if aligned[i], found = byKey[key]; !found {
			return false, nil
		}
	}
	return equalLists(x.Values, aligned)
}
