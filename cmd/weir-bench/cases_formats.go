package main

import (
	"math"
	"strings"
	"time"
)

// A format is read into JSON lines, and written from them.

func reads(format string, settings ...string) weirFlow {
	return weirFlow{service(format, settings...), step("convert_record", "reader = service."+format, `writer = "jsonl"`)}
}

func writes(format string, settings ...string) weirFlow {
	return weirFlow{service(format, settings...), step("convert_record", `reader = "jsonl"`, "writer = service."+format), toOwnFiles}
}

const (
	bentoFromCSV   = `csv: {paths: ["${IN}/*"], batch_count: 1000}`
	bentoToParquet = `parquet_encode: {default_compression: snappy, schema: [{name: id, type: INT64}, {name: ts, type: UTF8},
  {name: service, type: UTF8}, {name: msg, type: UTF8}, {name: status, type: INT64}, {name: latency, type: DOUBLE}, {name: path, type: UTF8}]}`
	grokPattern = `%{TIMESTAMP_ISO8601:at} %{WORD:level} %{WORD:service} %{WORD:method} %{NOTSPACE:path} %{INT:status:int} %{WORD:trace} %{GREEDYDATA:message}`
)

var bentoTypeFields = mutation("root.id = this.id.int64()\nroot.status = this.status.int64()\nroot.latency = this.latency.number()")

var formatCases = []componentCase{
	{
		name: "csv read", rows: 200_000, input: csvTable, want: each(row.flat),
		weir:  reads("csv", flatFields),
		bento: onFiles(bentoTypeFields, bentoJoinLines).from(bentoFromCSV),
	},
	{
		name: "csv write", rows: 150_000, input: flatLines, want: each(row.flat), read: eachFile(fromCSV),
		weir: writes("csv"),
		// Bento has no CSV writer. This mapping knows that only one column can need quotes.
		bento: linesToFile(
			mapping(`root = "%v,%s,%s,\"%s\",%v,%v,%s".format(this.id, this.ts, this.service, this.msg.replace_all("\"", "\"\""), this.status, this.latency, this.path)`),
			bentoJoinLines, mapping(`root = "`+strings.Join(flatColumns, ",")+`\n" + content().string()`)),
	},
	{
		name: "jsonl read and write", rows: 100_000, input: nestedLines, want: each(row.nested),
		weir:  reads("jsonl"),
		bento: onLines(mutation(`root.status = this.status`)),
	},
	{
		name: "json read", rows: 100_000, input: jsonArray, want: each(row.nested),
		weir:  reads("json"),
		bento: onFiles(`unarchive: {format: json_array}`, bentoJoinLines),
	},
	{
		name: "json write", rows: 100_000, input: nestedLines, want: each(row.nested), read: eachFile(fromArrays(math.MaxInt)),
		weir:  writes("json"),
		bento: linesToFile(`archive: {format: json_array}`),
	},
	{
		name: "avro read", rows: 120_000, input: avroFile, want: each(row.flat),
		weir:  reads("avro"),
		bento: onFiles(bentoJoinLines).from(`batched: {policy: {count: 1000, period: 5ms}, child: {file: {paths: ["${IN}/*"], scanner: {avro: {raw_json: true}}}}}`),
	},
	{
		name: "avro write", rows: 100_000, input: flatLines, want: each(row.flat), read: eachFile(fromAvro),
		weir: writes("avro", "schema = <<-END\n"+flatAvroSchema+"\nEND"),
	},
	{
		name: "parquet read", rows: 150_000, input: parquetFile, want: each(row.flat),
		weir:  reads("parquet"),
		bento: onFiles(`parquet_decode: {}`, bentoJoinLines),
	},
	{
		name: "parquet write", rows: 100_000, input: flatLines, want: each(row.flat), read: eachFile(fromParquet),
		weir:  writes("parquet", "schema = <<-END\n"+flatAvroSchema+"\nEND"),
		bento: linesToFile(bentoToParquet),
	},
	{
		name: "xml read", rows: 40_000, library: "`encoding/xml`", input: xmlDocument, want: each(row.flat),
		weir:  reads("xml", `record = "record"`, flatFields),
		bento: onFiles(mapping(`root = content().parse_xml(cast: true).records.record`), `unarchive: {format: json_array}`, bentoJoinLines),
	},
	{
		name: "xml write", rows: 80_000, input: flatLines, want: each(row.flat), read: eachFile(fromXML),
		weir: writes("xml"),
		bento: linesToFile(mapping(`root = {"record": this}.format_xml(no_indent: true)`), bentoJoinLines,
			mapping(`root = "<records>" + content().string() + "</records>"`)),
	},
	{
		name: "xlsx read", rows: 30_000, input: workbook, want: each(row.flat),
		weir: reads("xlsx"),
	},
	{
		name: "xlsx write", rows: 40_000, input: flatLines, want: each(row.flat), read: eachFile(fromWorkbook),
		weir: writes("xlsx"),
	},
	{
		name: "text read", rows: 300_000, input: textLines, want: each(func(r row) object { return object{"line": r.text()} }),
		weir:  reads("text"),
		bento: onLines(mapping(`root.line = content().string()`)),
	},
	{
		name: "text write", rows: 200_000, input: flatLines, want: each(func(r row) string { return r.Request.Path }),
		weir:  writes("text", `field = "path"`),
		bento: onLines(mapping(`root = this.path`)),
	},
	{
		name: "grok read", rows: 60_000, library: "`regexp`", input: textLines,
		want: each(func(r row) object {
			return object{
				"at": r.Time, "level": r.Level, "service": r.Service, "method": r.Request.Method,
				"path": r.Request.Path, "status": r.Status, "trace": r.Trace, "message": r.message(),
			}
		}),
		weir:  reads("grok", `patterns = ["`+strings.ReplaceAll(grokPattern, "%", "%%")+`"]`),
		bento: onLines(`grok: {expressions: ["^` + grokPattern + `$"]}`),
	},
	{
		name: "syslog read", rows: 80_000, input: linesOf(each(row.syslog)),
		want: each(func(r row) object {
			at := epoch.Add(time.Duration(r.id) * time.Millisecond)
			return object{"priority": 134, "facility": 16, "severity": 6, "version": 1, "timestamp": at, "hostname": r.host(), "message": r.message()}
		}),
		// The two name the other fields differently.
		weir: weirFlow{step("update_record", `reader = "syslog"`, `remove = ["app_name", "proc_id", "msg_id", "structured_data"]`), toJSONLines},
		bento: onLines(`parse_log: {format: syslog_rfc5424}`,
			mutation("root.appname = deleted()\nroot.procid = deleted()\nroot.msgid = deleted()")),
	},
}
