package value

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

// AppendText writes the one canonical spelling of a value: numbers as JSON has them,
// dates and timestamps in RFC 3339, bytes in Base64, lists and objects as JSON.
// Nil has none.
func AppendText(dst []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case string:
		return append(dst, v...), nil
	case int:
		return strconv.AppendInt(dst, int64(v), 10), nil
	case float64:
		return AppendFloat(dst, v)
	case Decimal:
		return v.Append(dst), nil
	case bool:
		return strconv.AppendBool(dst, v), nil
	case Date:
		return appendTime(dst, v.Time(), time.DateOnly)
	case time.Time:
		return appendTime(dst, v, time.RFC3339Nano)
	case time.Duration:
		return append(dst, v.String()...), nil
	case []byte:
		return base64.StdEncoding.AppendEncode(dst, v), nil
	case []any, *Object:
		return AppendJSON(dst, v)
	case nil:
		return dst, errors.New("the value is nil")
	}
	return dst, fmt.Errorf("a %T cannot be written as text", v)
}

// Text is AppendText as a string.
func Text(v any) (string, error) {
	if s, ok := v.(string); ok {
		return s, nil
	}
	text, err := AppendText(nil, v)
	return string(text), err
}

// AppendFloat writes the shortest digits that read back as f.
func AppendFloat(dst []byte, f float64) ([]byte, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return dst, fmt.Errorf("%v is not a finite number", f)
	}
	format := byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, 64), nil
}

func appendTime(dst []byte, t time.Time, layout string) ([]byte, error) {
	// RFC 3339 has no seconds in an offset, which local mean times before 1900 do.
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	if year := t.Year(); year < 0 || year > 9999 {
		return dst, fmt.Errorf("the year %d is outside 0 to 9999", year)
	}
	return t.AppendFormat(dst, layout), nil
}

// FromText reads what AppendText wrote for a value of type t.
func FromText(t Type, text string) (any, error) {
	switch t {
	case TypeInt:
		return strconv.Atoi(text)
	case TypeFloat:
		return strconv.ParseFloat(text, 64)
	case TypeDecimal:
		return ParseDecimal(text)
	case TypeBool:
		return text == "true", nil
	case TypeDate:
		day, err := time.Parse(time.DateOnly, text)
		return DateOf(day), err
	case TypeTimestamp:
		// Parse would attach the host's zone wherever its offset happens to match.
		return time.ParseInLocation(time.RFC3339Nano, text, time.UTC)
	case TypeDuration:
		return time.ParseDuration(text)
	case TypeBytes:
		return base64.StdEncoding.DecodeString(text)
	case TypeList, TypeObject:
		return ParseJSON(text)
	}
	return text, nil
}
