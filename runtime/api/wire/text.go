package wire

import (
	"encoding/json"
	"unicode/utf8"
)

// Text is a JSON string, or {"base64": "..."} if it is not UTF-8, which a string cannot
// carry. State keys are often file names, and those can be any bytes.
type Text string

type notUTF8 struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(notUTF8{[]byte(t)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var object notUTF8
	err := json.Unmarshal(data, &object)
	*t = Text(object.Base64)
	return err
}
