package raftstate

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
)

// storedKey is a key of arbitrary bytes in Base64, since JSON would alter those that are not UTF-8.
type storedKey string

func store(key string) storedKey { return storedKey(base64.StdEncoding.EncodeToString([]byte(key))) }

func (k storedKey) String() string {
	key, _ := base64.StdEncoding.DecodeString(string(k))
	return string(key)
}

// entries is a map of arbitrary bytes that tells nil values from empty ones. It is stored as
// Base64 of its keys and values, each behind its length plus one, or 0 for nil; for many
// small entries that is several times faster than a JSON object.
type entries map[string][]byte

func (e entries) MarshalText() ([]byte, error) {
	var data []byte
	for key, value := range e {
		data = append(binary.AppendUvarint(data, uint64(len(key)+1)), key...)
		if value == nil {
			data = append(data, 0)
		} else {
			data = append(binary.AppendUvarint(data, uint64(len(value)+1)), value...)
		}
	}
	return base64.StdEncoding.AppendEncode(nil, data), nil
}

func (e *entries) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	next := func() []byte {
		size, width := binary.Uvarint(data)
		if width <= 0 || size > uint64(len(data)-width)+1 {
			err = errors.New("the entries of a state are cut short")
			return nil
		}
		if data = data[width:]; size == 0 {
			return nil
		}
		field := append([]byte{}, data[:size-1]...) // a copy, or one value would pin them all
		data = data[size-1:]
		return field
	}
	for *e = (entries{}); err == nil && len(data) > 0; {
		key := string(next())
		(*e)[key] = next()
	}
	return err
}
