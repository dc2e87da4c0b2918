// Package charset names character encodings, for formats and processors alike.
package charset

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/weir/weir/lang/value"
)

// ByteOrderMark is U+FEFF in UTF-8.
const ByteOrderMark = "\ufeff"

// spellings turns the names that Python, Java and libxml2 use into IANA's.
var spellings = sync.OnceValue(func() map[*regexp.Regexp]string {
	return map[*regexp.Regexp]string{
		regexp.MustCompile(`^ascii$`):                "us-ascii",
		regexp.MustCompile(`^utf-?8(-sig)?$`):        "utf-8",
		regexp.MustCompile(`^utf-?16-?(le|be)?$`):    "utf-16$1",
		regexp.MustCompile(`^cp-?(125\d)$`):          "windows-$1",
		regexp.MustCompile(`^latin-(\d)$`):           "latin$1",
		regexp.MustCompile(`^iso-?8859-?(\d{1,2})$`): "iso-8859-$1",
	}
})

// Find returns the encoding of a name.
func Find(name string) (encoding.Encoding, error) {
	if found, _ := ianaindex.IANA.Encoding(name); found != nil {
		return found, nil
	}
	plain := strings.ReplaceAll(strings.ToLower(name), "_", "-")
	for spelling, official := range spellings() {
		if spelling.MatchString(plain) {
			if found, _ := ianaindex.IANA.Encoding(spelling.ReplaceAllString(plain, official)); found != nil {
				return found, nil
			}
		}
	}
	return nil, fmt.Errorf("%s is not an encoding; use an IANA name such as utf-8, utf-16le, "+
		"windows-1252, iso-8859-15 or shift_jis", value.Excerpt(name))
}

// IsEitherUTF16 reports whether an encoding is UTF-16 of no stated byte order.
func IsEitherUTF16(e encoding.Encoding) bool {
	official, _ := ianaindex.IANA.Name(e) // one without a name is another
	return official == "UTF-16"
}

// UTF16Of names the byte order of UTF-16 that starts with head and has no mark. Unless
// its first character shows otherwise, it is little-endian, as Windows means it.
func UTF16Of(head []byte) string {
	if len(head) > 1 && head[0] == 0 && head[1] != 0 {
		return "utf-16be"
	}
	return "utf-16le"
}
