package codec_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/processors/codec"
	"github.com/weir/weir/runtime/processors/internal/steptest"
)

type with = steptest.With

func TestMain(m *testing.M) { steptest.Main(m) }

func TestHashesOfABC(t *testing.T) {
	for algorithm, start := range map[string]string{
		"md5": "90015098", "sha1": "a9993e36", "sha224": "23097d22", "sha256": "ba7816bf", "sha384": "cb00753f", "sha512": "ddaf35a1",
		"sha3-256": "3a985da7", "sha3-512": "b751850b", "crc32": "352441c2", "xxhash64": "44bc2cf5",
	} {
		require.Equal(t, start, steptest.New(t, codec.HashDefinition(), with{"algorithm": algorithm}).One("abc").Attrs["hash.value"][:8], algorithm)
	}
	out := steptest.New(t, codec.HashDefinition(), with{"algorithm": "md5", "encoding": "base64", "attribute": "sum"}).One("")
	require.Equal(t, map[string]string{"sum": "1B2M2Y8AsgTpgAmY7PhCfg=="}, out.Attrs)
}

func TestIdentify(t *testing.T) {
	step := steptest.New(t, codec.IdentifyDefinition(), nil)
	for _, c := range [][3]string{
		{`{"a": 1}`, "a.txt", "application/json"},
		{"[" + strings.Repeat(`{"a": 1},`, 5000) + "1]", "a", "application/json"},
		{"id\n1\n", "A.CSV", "text/csv"},
		{"id\n1\n", "a.exe", "text/plain"},
		{"\x1f\x8b\x08\x00", "a.csv", "application/gzip"},
		{"\x00\x01\x02\x03", "a.csv", "application/octet-stream"},
	} {
		require.Equal(t, c[2], step.One(c[0], "filename", c[1]).Attrs["mime.type"], c[1])
	}
	require.Equal(t, "utf-16le", step.One(steptest.UTF16("\ufeffhello")).Attrs["mime.charset"])
}

func TestConvertEncoding(t *testing.T) {
	for _, c := range [][4]string{
		{"windows-1252", "utf-8", "\x80 caf\xe9", "€ café"},
		{"UTF-8", "iso-8859-15", "\ufeff€", "\xa4"},
		{"utf-8", "utf-8", "\ufeffa\ufffd", "a\ufffd"},
		{"windows-1252", "utf-8", steptest.UTF16("\ufeff😀"), "😀"},
		{"utf-16", "utf8", steptest.UTF16("aé"), "aé"},
		{"UTF16", "cp1252", "\x00a\x00\xe9", "a\xe9"},
		{"latin-1", "utf_16_le", "\xe9", "\xe9\x00"},
		{"utf-16le", "utf-8", steptest.UTF16("é"), "é"},
		{"utf-8", "utf-8", "\xff\xfe\x00\x00a\x00\x00\x00", "a"},
		{"utf-8", "utf-16", "a", "\xfe\xff\x00a"},
		{"ibm037", "shift_jis", "\xc1", "A"},
	} {
		step := steptest.New(t, codec.ConvertEncodingDefinition(), with{"input": "{{ attr.charset }}", "output": c[1]})
		require.Equal(t, c[3], step.One(c[2], "charset", c[0]).Text, "%q", c)
	}
	steptest.New(t, codec.ConvertEncodingDefinition(), nil).Fails("caf\xe9", "not valid utf-8")
	steptest.New(t, codec.ConvertEncodingDefinition(), with{"input": "shift_jis"}).Fails(strings.Repeat("a", 4095)+"\x82", "not valid shift_jis")
	steptest.New(t, codec.ConvertEncodingDefinition(), with{"output": "iso-8859-1"}).Fails("€", "iso-8859-1 lacks")
	require.Equal(t, "caf\ufffd", steptest.New(t, codec.ConvertEncodingDefinition(), with{"on_invalid": "replace"}).One("caf\xe9").Text)
	steptest.Refused(t, codec.ConvertEncodingDefinition(), with{"input": "ansi"}, "IANA name")
}

func TestEncodingsGoBothWays(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		data := strings.Repeat(string(rapid.SliceOf(rapid.Byte()).Draw(r, "data")), rapid.SampledFrom([]int{1, 1, 1, 9001}).Draw(r, "times"))
		encoding := rapid.SampledFrom([]string{"base64", "base64url", "base32", "hex"}).Draw(r, "encoding")
		width := rapid.SampledFrom([]int{0, 1, 76}).Draw(r, "width")
		text := steptest.New(t, codec.EncodeDefinition(), with{"encoding": encoding, "line_length": width}).One(data).Text
		if line, _, folded := strings.Cut(text, "\n"); folded || width > 0 && len(text) > width {
			require.Len(r, line, width)
		} else if encoding == "base64" {
			require.Equal(r, base64.StdEncoding.EncodeToString([]byte(data)), text)
		}
		decode := steptest.New(t, codec.EncodeDefinition(), with{"encoding": encoding, "mode": "decode"})
		require.Equal(r, data, decode.One(text).Text)
		require.Equal(r, data, decode.One("\ufeff "+strings.ReplaceAll(text, "=", "")+"\r\n").Text)
	})
}

func TestDecodeRefusesWhatDoesNotBelong(t *testing.T) {
	for encoding, texts := range map[string][]string{
		"base64": {"a", "ab!d", "a-_b", "YQ==YQ==", strings.Repeat("A", 65532) + "YQ==YQ=="},
		"base32": {"A", "MFRA1", "ME======ME======"},
		"hex":    {"abc", "zz"},
	} {
		for _, text := range texts {
			steptest.New(t, codec.EncodeDefinition(), with{"encoding": encoding, "mode": "decode"}).Fails(text, "not valid "+encoding)
		}
	}
}

var sample = steptest.Repeated("", `{"id":#,"name":"customer #","status":"open","total":12.50}`, "\n", "\n")

func BenchmarkHash(b *testing.B)     { steptest.Bench(b, codec.HashDefinition(), nil, sample) }
func BenchmarkIdentify(b *testing.B) { steptest.Bench(b, codec.IdentifyDefinition(), nil, sample) }
func BenchmarkEncode(b *testing.B)   { steptest.Bench(b, codec.EncodeDefinition(), nil, sample) }

func BenchmarkDecode(b *testing.B) {
	steptest.Bench(b, codec.EncodeDefinition(), with{"mode": "decode"}, func(n int) string { return base64.StdEncoding.EncodeToString([]byte(sample(n))) })
}

func BenchmarkConvertEncoding(b *testing.B) {
	steptest.Bench(b, codec.ConvertEncodingDefinition(), with{"input": "windows-1252"}, sample)
}
