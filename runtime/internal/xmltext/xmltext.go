// Package xmltext holds what the XML format and the XML processors share, so that they
// take the same documents and refuse them in the same words.
package xmltext

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/weir/weir/runtime/internal/charset"
)

// HeadBytes is how much of a document Encoding needs.
const HeadBytes = 256

var declaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*<\?xml\s[^>]*\bencoding\s*=\s*["']([^"']+)`)
})

// Encoding names the encoding that the start of a document shows. It returns "" for UTF-8,
// and where there is a byte order mark.
func Encoding(head []byte) string {
	if bytes.HasPrefix(head, []byte("<\x00")) || bytes.HasPrefix(head, []byte("\x00<")) {
		return charset.UTF16Of(head)
	}
	// A declaration that reads as ASCII is not in UTF-16, whatever it says.
	if found := declaration().FindSubmatch(head); found != nil && !bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf")) {
		return string(found[1])
	}
	return ""
}

// NewDecoder reads text that is UTF-8 already, whatever it declares.
func NewDecoder(text io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(text)
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder
}

// Explain words a syntax error.
func Explain(syntax *xml.SyntaxError) string {
	if strings.Contains(syntax.Msg, "entity") {
		return fmt.Sprintf("%.100s; a bare & is written &amp;, and entities of a DTD or of HTML are not expanded", syntax.Msg)
	}
	return fmt.Sprintf("%.200s", syntax.Msg)
}
