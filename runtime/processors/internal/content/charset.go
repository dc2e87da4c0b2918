package content

import (
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/weir/weir/lang/value"
)

// Charset finds a character encoding by its IANA name.
func Charset(name string) (encoding.Encoding, error) {
	found, err := ianaindex.IANA.Encoding(name)
	if err != nil || found == nil {
		return nil, fmt.Errorf("%s is not an encoding; use an IANA name such as utf-8, utf-16le, "+
			"windows-1252, iso-8859-15 or shift_jis", value.Excerpt(name))
	}
	return found, nil
}
