package avro

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/block"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

type with = formattest.With

func fileOf(schema string, codec block.Codec, count int, records string) string {
	h := newHeader(schema, codec)
	return string(h.appendBlock(h.append(nil), count, []byte(records), new([]byte)))
}

func long(n int64) string { return string(binary.AppendVarint(nil, n)) }

const linked = `{"type":"record","name":"Node","fields":[{"name":"next","type":["null","Node"]}]}`

func TestSchemasOfAnyForm(t *testing.T) {
	f := formattest.New(t, Definition(), nil)
	for want, file := range map[string]string{
		`{"value":"a"}`:          fileOf(`"string"`, block.None, 1, "\x02a"),
		`{"next":{"next":null}}`: fileOf(linked, block.Deflate, 1, "\x02\x00"),
		// A block of items may state its length in bytes.
		`{"value":[1,2,3]}`: fileOf(`{"type":"array","items":"int"}`, block.None, 1, "\x03\x04\x02\x04\x02\x06\x00"),
		`{"value":5}`:       fileOf(`{"type":"long","logicalType":"unheard-of"}`, block.None, 1, "\x0a"),
	} {
		require.Equal(t, []string{want}, formattest.Read(f, file).Clean(t))
	}
}

func TestHostileFilesAreRefused(t *testing.T) {
	f := formattest.New(t, Definition(), nil)
	for want, file := range map[string]string{
		"past the limit of 64 MiB":     fileOf(`"int"`, block.Zstd, 1, strings.Repeat("\x00", maxBlockBytes+1)),
		"longer than the limit of 16":  fileOf(`{"type":"array","items":"null"}`, block.None, 1, long(1<<60)),
		"claims 1099511627776 records": fileOf(`"null"`, block.None, 1<<40, ""),
		"past the limit of 100 levels": fileOf(linked, block.None, 1, strings.Repeat("\x02", 1<<20)),
		"cut short":                    fileOf(`"bytes"`, block.None, 1, long(1<<60)),
		"longer than its records":      fileOf(`"int"`, block.None, 1, "\x00\x00"),
		"the Avro header is past":      magic + long(1) + long(1<<60),
		`codec "xz" is not supported`:  magic + long(1) + "\x14avro.codec\x04xz",
		"schema is not valid":          fileOf(strings.Repeat(`{"type":"array","items":`, 100000), block.None, 0, ""),
		"set registry":                 "\x00\x00\x00\x00\x01\x02",
	} {
		require.ErrorContains(t, formattest.Read(f, file).Err, want)
	}
}

func TestAValueThatNoCellHoldsFailsAlone(t *testing.T) {
	entry := func(key string) string { return "\x02" + key + "\x00" }
	result := formattest.Read(formattest.New(t, Definition(), nil), fileOf(`{"type":"map","values":"int"}`, block.None, 3,
		"\x04"+entry("a")+entry("a")+"\x00"+"\x02"+entry("\xff")+"\x00"+"\x02"+entry("b")+"\x00"))
	require.Equal(t, []string{`{"value":{"b":0}}`}, result.Records)
	require.ErrorContains(t, result.Unreadable[0].Err, `the key "a" is repeated`)
	require.ErrorContains(t, result.Unreadable[1].Err, "not valid UTF-8")
}

func TestNamesThatAvroLacks(t *testing.T) {
	f := formattest.New(t, Definition(), nil)
	file, err := formattest.Write(f, nil, formattest.Batch(t, `{"a":{"x":1}}`, `{"first name":"b"}`, `{"a":{"user-agent":"c"}}`))
	require.ErrorContains(t, err, `field "first name": an Avro name has only`)
	require.Equal(t, []string{`{"a":{"x":1}}`, `{"a":{"user-agent":"c"}}`}, formattest.Read(f, file).Clean(t))
}

func TestAppendingFollowsTheFile(t *testing.T) {
	first := formattest.MustWrite(t, formattest.New(t, Definition(), with{"compression": "snappy"}), formattest.Batch(t, `{"n":1,"s":"a"}`))
	f := formattest.New(t, Definition(), nil)
	for _, open := range []func(string) io.Reader{
		func(file string) io.Reader { return strings.NewReader(file) },
		func(file string) io.Reader { return io.MultiReader(strings.NewReader(file)) },
	} {
		more, err := formattest.Write(f, open(first), formattest.Batch(t, `{"s":"b"}`, `{"n":"01"}`))
		require.ErrorContains(t, err, `the string "01" does not fit`)
		require.Equal(t, []string{`{"n":1,"s":"a"}`, `{"n":null,"s":"b"}`}, formattest.Read(f, first+more).Clean(t))

		_, err = formattest.Write(f, open(first[:len(first)-1]), formattest.Batch(t, `{"n":2}`))
		require.ErrorContains(t, err, "cannot continue the existing file: the Avro data is cut short")
	}
}

func TestUnionsOfRecursiveRecordsEndQuickly(t *testing.T) {
	f := formattest.New(t, Definition(), with{"schema": `{"type":"record","name":"A","fields":[{"name":"x","type":["null","A",
{"type":"record","name":"B","fields":[{"name":"x","type":["null","A","B"]}]}]}]}`})
	_, err := formattest.Write(f, nil, formattest.Batch(t, strings.Repeat(`{"x":`, 80)+"1"+strings.Repeat("}", 80)))
	require.ErrorIs(t, err, errTooManyRetries)
}
