package value

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON writes a value as compact JSON.
func AppendJSON(dst []byte, v any) ([]byte, error) {
	var err error
	switch v := v.(type) {
	case nil:
		return append(dst, "null"...), nil
	case int, float64, Decimal, bool:
		return AppendText(dst, v)
	case []any:
		dst = append(dst, '[')
		for i, item := range v {
			if i > 0 {
				dst = append(dst, ',')
			}
			if dst, err = AppendJSON(dst, item); err != nil {
				return dst, err
			}
		}
		return append(dst, ']'), nil
	case *Object:
		dst = append(dst, '{')
		for i, key := range v.Keys {
			if i > 0 {
				dst = append(dst, ',')
			}
			if dst, err = jsontext.AppendQuote(dst, key); err != nil {
				return dst, err
			}
			if dst, err = AppendJSON(append(dst, ':'), v.Values[i]); err != nil {
				return dst, err
			}
		}
		return append(dst, '}'), nil
	}
	text, err := Text(v)
	if err != nil {
		return dst, err
	}
	return jsontext.AppendQuote(dst, text)
}

// ParseJSON reads one JSON value. A number becomes an int where one holds it and a
// Decimal otherwise, so no digit is lost.
func ParseJSON(text string) (any, error) {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	v, err := readJSON(decoder)
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more text after the JSON value")
	}
	return v, nil
}

func readJSON(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case 't', 'f':
		return token.Bool(), nil
	case '0':
		digits := token.String()
		if n, err := strconv.Atoi(digits); err == nil {
			return n, nil
		}
		return ParseDecimal(digits)
	case '[':
		list := []any{}
		for decoder.PeekKind() != ']' {
			item, err := readJSON(decoder)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		_, err = decoder.ReadToken()
		return list, err
	case '{':
		object := &Object{}
		for decoder.PeekKind() != '}' {
			name, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			key := name.String()
			item, err := readJSON(decoder)
			if err != nil {
				return nil, err
			}
			object.Add(key, item)
		}
		_, err = decoder.ReadToken()
		return object, err
	}
	return nil, nil
}
