package xlsx

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// A workbook spells the characters that XML lacks as _x000B_.
const escapeBytes = len("_x000B_")

func cutEscape(text []byte) (unit rune, ok bool) {
	if len(text) < escapeBytes || text[0] != '_' || text[1] != 'x' || text[escapeBytes-1] != '_' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(text[2:escapeBytes-1]), 16, 16)
	return rune(code), err == nil
}

// unescape works in place.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	out := text[:0]
	for len(text) > 0 {
		unit, ok := cutEscape(text)
		if !ok {
			out, text = append(out, text[0]), text[1:]
			continue
		}
		text = text[escapeBytes:]
		if second, ok := cutEscape(text); ok && utf16.IsSurrogate(unit) {
			unit, text = utf16.DecodeRune(unit, second), text[escapeBytes:]
		}
		out = utf8.AppendRune(out, unit)
	}
	return out
}

// escape writes text for an element or an attribute. A Buffer takes everything.
func escape(out *bytes.Buffer, text []byte) {
	kept := 0
	for i, c := range string(text) {
		// What only starts an escape is protected too, as the next one could complete it.
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff || c == '_' && startsEscape(text[i:]) {
			_ = xml.EscapeText(out, text[kept:i])
			fmt.Fprintf(out, "_x%04X_", c)
			kept = i + utf8.RuneLen(c)
		}
	}
	_ = xml.EscapeText(out, text[kept:])
}

func startsEscape(text []byte) bool {
	var padded [escapeBytes]byte
	copy(padded[:], text)
	padded[escapeBytes-1] = '_'
	_, ok := cutEscape(padded[:])
	return ok
}
