package json_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
	"github.com/weir/weir/runtime/record/json"
)

func TestCommentsAreAllowedOnRequest(t *testing.T) {
	f := formattest.New(t, json.Definition(), formattest.With{"allow_comments": true})
	const text = "/* a \"\n**/ [{\"url\": \"http://a/*\\\"//\" // é\r\n}, /**/{}] // end"
	result := formattest.ReadFrom(f, iotest.OneByteReader(strings.NewReader(text)))
	require.Equal(t, []string{`{"url":"http://a/*\"//"}`, `{}`}, result.Clean(t))
	require.Equal(t, []int{2, 3}, result.Lines)
	require.ErrorContains(t, formattest.Read(f, `{"a":1/2}`).Err, "invalid JSON")
	require.ErrorContains(t, formattest.Read(f, `{} /* {}`).Err, "middle of a comment")
}
