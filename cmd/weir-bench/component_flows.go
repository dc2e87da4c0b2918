package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// rowCount, in either program's flow, stands for the size of the input.
const rowCount = "ROW_COUNT"

// A block is a processor that reads the one before it, or a service.
type block struct {
	service      bool
	kind         string
	settings     []string
	relationship string
}

func step(kind string, settings ...string) block { return block{kind: kind, settings: settings} }

// service declares service.KIND.
func service(kind string, settings ...string) block {
	return block{service: true, kind: kind, settings: settings}
}

// via names the relationship that the next step reads, if that is not success.
func (b block) via(relationship string) block {
	b.relationship = relationship
	return b
}

// A weirFlow is what stands between get_file and put_file. It may bring a source or destination of its own.
type weirFlow []block

var (
	// The inputs are complete before weir starts, so there is nothing to wait for.
	fromFiles   = step("get_file", `directory = param.inbox`, `settle = "0s"`)
	toOneFile   = step("put_file", `path = "${param.outbox}/all"`, `on_conflict = "append"`)
	toJSONLines = step("put_file", append(toOneFile.settings, `writer = "jsonl"`)...)
	toOwnFiles  = step("put_file", `path = "${param.outbox}/{{ attr.filename }}"`)
	intoLines   = step("split_text")
)

// asLine replaces the content, so that the output shows what a step has put into attributes.
func asLine(template string) block {
	return step("replace_text", "replacement = "+strconv.Quote(template+"\n"))
}

func (f weirFlow) hcl(rows int) string {
	has := func(kinds ...string) bool {
		return slices.ContainsFunc(f, func(b block) bool { return slices.Contains(kinds, b.kind) })
	}
	if !has("generate") {
		f = slices.Concat(weirFlow{fromFiles}, f)
	}
	if !has("put_file", "put_sql", "log") {
		f = slices.Concat(f, weirFlow{toOneFile})
	}
	var services, steps strings.Builder
	from := ""
	for i, b := range f {
		settings := strings.ReplaceAll(strings.Join(b.settings, "\n"), rowCount, strconv.Itoa(rows))
		if b.service {
			fmt.Fprintf(&services, "service %q %[1]q {\n%s\n}\n", b.kind, settings)
			continue
		}
		fmt.Fprintf(&steps, "processor %q \"step_%d\" {\n%s%s\n}\n", b.kind, i, from, settings)
		from = fmt.Sprintf("from = [step_%d.%s]\n", i, cmp.Or(b.relationship, "success"))
	}
	return fmt.Sprintf("parameter \"inbox\" { type = string }\nparameter \"outbox\" { type = string }\n%sflow \"bench\" {\n%s}\n", &services, &steps)
}

// A bentoFlow has its parts in YAML's flow style. By default it reads each file whole, and appends to one file.
type bentoFlow struct {
	input, output, resources string
	steps                    []string
}

const (
	bentoFromFiles  = `file: {paths: ["${IN}/*"], scanner: {to_the_end: {}}}`
	bentoToOneFile  = `file: {path: "${OUT}/all", codec: lines}`
	bentoToOwnFiles = `file: {path: '${OUT}/${! @path.filepath_split().index(-1) }', codec: all-bytes}`
	bentoCache      = `cache_resources: [{label: memory, memory: {compaction_interval: ""}}]`
	// Bento is fastest on batches that it cuts from a whole file, and joins again for one write.
	bentoBatches   = `split: {size: 1000}`
	bentoJoinLines = `archive: {format: lines}`
)

func mapping(code string) string  { return "mapping: " + strconv.Quote(code) }
func mutation(code string) string { return "mutation: " + strconv.Quote(code) }

// onFiles has the steps work on each file as one message.
func onFiles(steps ...string) bentoFlow { return bentoFlow{steps: steps} }

// onAllLines has the steps work on one batch for each file, with a message for each line.
func onAllLines(steps ...string) bentoFlow {
	return onFiles(slices.Concat([]string{mapping(`root = content().trim()`), `unarchive: {format: lines}`}, steps)...)
}

// onLines has the steps work on smaller batches, and writes the results as lines.
func onLines(steps ...string) bentoFlow {
	return onAllLines(slices.Concat([]string{bentoBatches}, steps, []string{bentoJoinLines})...)
}

// linesToFile has the steps make a file of all the lines of each file.
func linesToFile(steps ...string) bentoFlow { return onAllLines(steps...).toOwnFiles() }

func (f bentoFlow) from(input string) bentoFlow     { f.input = input; return f }
func (f bentoFlow) to(output string) bentoFlow      { f.output = output; return f }
func (f bentoFlow) with(resources string) bentoFlow { f.resources = resources; return f }
func (f bentoFlow) toOwnFiles() bentoFlow           { return f.to(bentoToOwnFiles) }

func (f bentoFlow) exists() bool { return f.input != "" || len(f.steps) > 0 }

func (f bentoFlow) yaml(rows int) string {
	var steps []string
	for _, s := range f.steps {
		steps = append(steps, "{"+s+"}")
	}
	return strings.ReplaceAll(fmt.Sprintf(`http: {enabled: false}
metrics: {none: {}}
logger: {level: WARN}
input: {%s}
pipeline: {threads: %d, processors: [%s]}
output: {%s}
%s
`, cmp.Or(f.input, bentoFromFiles), bentoThreads, strings.Join(steps, ", "), cmp.Or(f.output, bentoToOneFile), f.resources),
		rowCount, strconv.Itoa(rows))
}
