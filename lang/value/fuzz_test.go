package value_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
)

func FuzzJSONReadsBack(f *testing.F) {
	f.Add(`{"b":[1,-0.50,1e400,9007199254740993,null],"a":{"é\n":true}}`)
	f.Fuzz(func(t *testing.T, text string) {
		respell := func(text string) (string, error) {
			parsed, err := value.ParseJSON(text)
			if err != nil {
				return "", err
			}
			written, err := value.AppendJSON(nil, parsed)
			require.NoError(t, err)
			return string(written), nil
		}
		if first, err := respell(text); err == nil {
			second, err := respell(first)
			require.NoError(t, err)
			require.Equal(t, first, second)
		}
	})
}
