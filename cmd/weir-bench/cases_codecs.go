package main

import (
	"crypto/sha256"
	"fmt"
)

const compressLibrary = "`klauspost/compress`"

var codecCases = []componentCase{
	{
		name: "compress_content gzip", rows: 300_000, input: textLines, want: each(row.text), read: eachFile(fromGzip),
		weir:  weirFlow{step("compress_content", `format = "gzip"`), toOwnFiles},
		bento: onFiles(`compress: {algorithm: gzip}`).toOwnFiles(), library: compressLibrary,
	},
	{
		name: "compress_content gunzip", rows: 500_000, input: gzipText, want: each(row.text),
		weir:  weirFlow{step("compress_content", `mode = "decompress"`)},
		bento: onFiles(`decompress: {algorithm: gzip}`), library: compressLibrary,
	},
	{
		name: "compress_content zstd", rows: 300_000, input: textLines, want: each(row.text), read: eachFile(fromZstd),
		weir:  weirFlow{step("compress_content", `format = "zstd"`), toOwnFiles},
		bento: onFiles(`compress: {algorithm: zstd, level: 3}`).toOwnFiles(), library: compressLibrary,
	},
	{
		name: "compress_content unzstd", rows: 500_000, input: zstdText, want: each(row.text),
		weir:  weirFlow{step("compress_content", `mode = "decompress"`)},
		bento: onFiles(`decompress: {algorithm: zstd}`), library: compressLibrary,
	},
	{
		name: "unpack_content tar", rows: 60_000, library: "`archive/tar`", input: tarOfRows, want: each(row.text),
		weir:  weirFlow{step("unpack_content")},
		bento: onFiles(`unarchive: {format: tar}`, `archive: {format: concatenate}`),
	},
	{
		name: "unpack_content zip", rows: 30_000, library: "`archive/zip`", input: zipOfRows, want: each(row.text),
		weir:  weirFlow{step("unpack_content")},
		bento: onFiles(`unarchive: {format: zip}`, `archive: {format: concatenate}`),
	},
	{
		name: "encode_content encode", rows: 600_000, input: textLines, want: each(row.text), read: eachFile(fromBase64),
		weir:  weirFlow{step("encode_content"), toOwnFiles},
		bento: onFiles(mapping(`root = content().encode("base64")`)).toOwnFiles(), library: "`encoding/base64`",
	},
	{
		name: "encode_content decode", rows: 600_000, input: base64Text, want: each(row.text),
		weir:  weirFlow{step("encode_content", `mode = "decode"`)},
		bento: onFiles(mapping(`root = content().decode("base64")`)), library: "`encoding/base64`",
	},
	{
		name: "convert_encoding", rows: 200_000, input: utf16Text, want: each(row.text),
		weir: weirFlow{step("convert_encoding", `input = "utf-16le"`)},
	},
	{
		name: "hash_content", rows: 1_000_000, input: textLines,
		want: func(rows []row) []any {
			hash := sha256.New()
			_ = textLines(hash, rows) // a hash does not fail
			return []any{fmt.Sprintf("%x", hash.Sum(nil))}
		},
		weir:  weirFlow{step("hash_content"), asLine("{{ attr['hash.value'] }}")},
		bento: onFiles(mapping(`root = content().hash("sha256").encode("hex")`)), library: "`crypto/sha256`",
	},
	{
		name: "identify_mime_type", rows: 30_000,
		input: linesOf(each(func(r row) any { return []any{r.nested(), r.text()}[r.id%2] })),
		want:  each(func(r row) string { return []string{"application/json", "text/plain"}[r.id%2] }),
		weir:  weirFlow{intoLines, step("identify_mime_type"), asLine("{{ attr['mime.type'] }}")},
	},
}
