package main

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckLines(t *testing.T) {
	const a, b = `{"n":1.5,"o":{"x":null,"y":"é"}}` + "\n", `{"n":2}` + "\n"
	for name, c := range map[string]struct {
		output            string
		ordered, anyOrder bool
	}{
		"the same":        {a + b, true, true},
		"spelled anew":    {`{"o": {"y":"\u00e9","x":null}, "n":1.50}` + "\n" + `{"n":2e0}`, true, true},
		"reordered":       {b + a, false, true},
		"cut short":       {output: a},
		"empty":           {},
		"one too many":    {output: a + b + b},
		"one for another": {output: a + a},
		"a blank line":    {output: a + b + "\n"},
		"another value":   {output: a + `{"n":2.000001}`},
		"another type":    {output: a + `{"n":"2"}`},
		"a repeated key":  {output: a + `{"n":2,"n":2}`},
		"not JSON":        {output: a + `{"n":2`},
	} {
		t.Run(name, func(t *testing.T) {
			want, got := dirWith(t, "a.jsonl", a+b), dirWith(t, "a.jsonl", c.output)
			assert.Equal(t, c.ordered, checkDirectory(want, got, true) == nil, "in order")
			assert.Equal(t, c.anyOrder, checkDirectory(want, got, false) == nil, "in any order")
		})
	}
}

func TestCheckFiles(t *testing.T) {
	want, got := dirWith(t, "a.bin", "data"), dirWith(t, "a.bin", "data")
	require.NoError(t, checkDirectory(want, got, true))
	assert.ErrorContains(t, checkDirectory(want, dirWith(t, "a.bin", "date"), true), "differs")
	assert.ErrorIs(t, checkDirectory(want, t.TempDir(), true), os.ErrNotExist)

	require.NoError(t, os.WriteFile(filepath.Join(got, ".left.tmp"), nil, 0o644))
	assert.ErrorContains(t, checkDirectory(want, got, true), ".left.tmp is not expected")
}

func dirWith(t *testing.T, name, content string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{name: {Data: []byte(content)}}))
	return dir
}

func TestCheckPosts(t *testing.T) {
	posted := ledger{1, 2, 1, 0}
	output := func(ids ...int) (lines []byte) {
		for _, id := range ids {
			lines = appendPost(lines, id)
		}
		return lines
	}
	ids, err := posted.check(output(1, 0, 2), true)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 0, 2}, ids)
	_, err = posted.check(output(2, 1, 0), false)
	assert.NoError(t, err)

	damaged := output(0, 1, 2)
	damaged[postSize/2] = 'y'
	for complaint, lines := range map[string][]byte{
		"2 of 3":           output(0, 1),
		"1 is repeated":    output(0, 1, 1),
		"3 was refused":    output(0, 1, 2, 3),
		"0 comes after 2":  output(2, 1, 0),
		"xyx":              damaged,
		"was never posted": output(0, 1, 4),
	} {
		_, err := posted.check(lines, true)
		assert.ErrorContains(t, err, complaint)
	}
}
