package text_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/processors/internal/steptest"
	"github.com/weir/weir/runtime/processors/text"
)

type with = steptest.With

func TestMain(m *testing.M) { steptest.Main(m) }

func TestReplace(t *testing.T) {
	for _, c := range []struct {
		with     with
		in, want string
	}{
		{with{"replacement": "all {{ attr.v }} $1"}, "old", "all 5 $1"},
		{with{"prepend": "[", "append": "]"}, "\ufeffa\nb", "[a\nb]"},
		{with{"prepend": "head\n"}, "", "head\n"},
		{with{"literal": ".", "replacement": "$1"}, "a.b.", "a$1b$1"},
		{with{"literal": "{{ attr.v }}", "replacement": "", "append": "!"}, "151", "11!"},
		{with{"pattern": `(a)(?<n>b)`, "replacement": "$n$1_$$"}, "ab ab", "ba_$ ba_$"},
		{with{"pattern": `(a)`, "replacement": "$1{{ attr.v }} ${{ attr.v }}"}, "a", "a5 $5"},
		{with{"pattern": `a+`, "replacement": "$$"}, "baab", "b$b"},
		{with{"pattern": `^ab$`, "replacement": "x"}, "abab", "abab"},
		{with{"pattern": `(?m)^(\w+)$`, "replacement": "<$1>"}, "a\r\nb\r\n", "<a>\r\n<b>\r\n"},
		{with{"pattern": `(?m)^(\w+)$`, "replacement": "<$1>"}, "a\rb\r", "<a>\r<b>\r"},
		{with{"pattern": `\r\n`, "replacement": "\n"}, "a\r\nb\r\n", "a\nb\n"},
		{with{"literal": "\n", "replacement": " "}, "a\r\nb", "a b"},
		{with{"pattern": `é`, "replacement": "e"}, steptest.UTF16("\ufeffcafé"), "cafe"},
		{with{"pattern": `a`, "replacement": "b"}, "caf\xe9", "cbf\xe9"},
		{with{"scope": "lines", "pattern": `.$`, "replacement": "!"}, "ab\r\ncd\ref\n\ngh", "a!\r\nc!\re!\n\ng!"},
		{with{"scope": "first_line", "replacement": "x"}, "a\nb\nc\n", "x\nb\nc\n"},
		{with{"scope": "last_line", "prepend": "x"}, "a\nb\nc\n", "a\nb\nxc\n"},
		{with{"scope": "except_last_line", "append": ","}, "a\nb\nc", "a,\nb,\nc"},
	} {
		require.Equal(t, c.want, steptest.New(t, text.ReplaceDefinition(), c.with).One(c.in, "v", "5").Text, "%v", c.with)
	}
}

func TestValueInAReplacementStaysText(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		v := rapid.StringMatching(`[$1{}\\a]{0,8}`).Draw(r, "value")
		for replacement, want := range map[string]string{"$1{{ attr.v }}": "x" + v, "${{ attr.v }}1": "$" + v + "1"} {
			step := steptest.New(t, text.ReplaceDefinition(), with{"pattern": "(x)", "replacement": replacement})
			require.Equal(r, want, step.One("x", "v", v).Text)
		}
	})
}

// A text near max_size takes another way, on which the result is measured first.
func TestReplaceNearTheLimit(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		source := rapid.SampledFrom([]string{`(a)(b)?`, `(a*)()`, `(^x)|(b$)`, `\b(a)(x)`}).Draw(r, "pattern")
		in := strings.Join(rapid.SliceOfN(rapid.StringMatching(`[ab ]{0,3}|x{200}`), 0, 9).Draw(r, "parts"), "")
		step := steptest.New(t, text.ReplaceDefinition(), with{"pattern": source, "replacement": "$2$1", "max_size": fmt.Sprintf("%dB", 26*len(in)/10+3)})
		require.Equal(r, regexp.MustCompile(source).ReplaceAllString(in, "$2$1"), step.One(in).Text)
	})
}

func TestAppendingToAnySize(t *testing.T) {
	for _, limit := range []string{"10B", "1MB"} {
		for _, in := range []string{"a short line\r\n", strings.Repeat("a long text\r\n", 9000)} {
			step := steptest.New(t, text.ReplaceDefinition(), with{"prepend": "<", "append": ">\n", "max_size": limit})
			require.Equal(t, "<"+in+">\n", step.One(in).Text)
		}
	}
}

func TestReplaceLimits(t *testing.T) {
	long := strings.Repeat("a", 100)
	for _, search := range []with{{"literal": "a"}, {"pattern": "a"}, {"pattern": "[ab]"}, {"pattern": "(a)", "replacement": "$1$1$1$1$1"}} {
		if search["max_size"] = "100B"; search["replacement"] == nil {
			search["replacement"] = "12345"
		}
		step := steptest.New(t, text.ReplaceDefinition(), search)
		step.Fails(long, "four times max_size")
		step.Fails(long+"b", "101 bytes is larger than max_size")
		require.Len(t, step.One("a"+strings.Repeat("-", 99)).Text, 104)
	}
	streaming := steptest.New(t, text.ReplaceDefinition(), with{"scope": "lines", "append": "!", "max_size": "10B"})
	require.Equal(t, strings.Repeat("a!\n", 50_000), streaming.One(strings.Repeat("a\n", 50_000)).Text)
	streaming.Fails(steptest.UTF16("no mark"), "convert_encoding")
	steptest.New(t, text.ReplaceDefinition(), with{"literal": "{{ attr.v }}", "replacement": ""}).Fails("a", "empty", "v", "")
	steptest.New(t, text.ReplaceDefinition(), with{"pattern": "a", "replacement": "{{ attr.v }}"}).Fails("a", "replacement: ")
}

func TestBadSettingsAreRefused(t *testing.T) {
	steptest.Refused(t, text.ReplaceDefinition(), with{"pattern": "<(?!b)", "replacement": ""}, "no lookaround")
	steptest.Refused(t, text.ReplaceDefinition(), with{"pattern": "(a)", "replacement": "$2"}, `no group "2"`)
	steptest.Refused(t, text.ReplaceDefinition(), with{"pattern": "a"}, "Set replacement")
	steptest.Refused(t, text.ReplaceDefinition(), with{"pattern": "a", "literal": "a", "replacement": ""}, "not both")
	steptest.Refused(t, text.ExtractDefinition(), with{"attributes": with{"id": "("}}, "For id in attributes")
	steptest.Refused(t, text.RouteOnContentDefinition(), with{"routes": with{"a": "a)(b"}, "match": "whole"}, "not valid")
	steptest.Refused(t, text.RouteDefinition(), with{"routes": with{"a": "a"}, "group_by": "["}, "group_by")
}

func TestExtract(t *testing.T) {
	step := steptest.New(t, text.ExtractDefinition(), with{"attributes": with{
		"pair": `(?m)^(\w+)=(\w+)?$`, "body": `(?s)\n\n(.*)`, "word": `none`,
	}})
	for _, in := range []string{"k=\r\n\r\na\r\nb", steptest.UTF16("\ufeffk=\r\n\r\na\r\nb")} {
		out := step.One(in, "word", "stale", "pair.2", "stale")
		require.Equal(t, steptest.Output{Relationship: "success", Text: in, Attrs: map[string]string{"pair": "k", "pair.1": "k", "body": "a\r\nb"}}, out)
	}
	require.Equal(t, steptest.Output{Relationship: "unmatched", Text: "-", Attrs: map[string]string{"word": "kept"}}, step.One("-", "word", "kept"))
	step.Fails("\n\ncaf\xe9", "not valid UTF-8")
	step.Fails("\n\n"+strings.Repeat("a", 300_000), "256 KiB")
	require.Equal(t, map[string]string{"all": ""}, steptest.New(t, text.ExtractDefinition(), with{"attributes": with{"all": "(.*)"}}).One("").Attrs)
}

func routed(t *testing.T, step steptest.Step, in string) (all []string) {
	outputs, err := step.Run(in)
	require.NoError(t, err)
	for _, out := range outputs {
		all = append(all, out.Relationship+out.Attrs["text.group"]+":"+out.Text)
	}
	return all
}

func TestRouteOnContent(t *testing.T) {
	routes := with{"a": "a|ab", "b": "b"}
	anywhere := steptest.New(t, text.RouteOnContentDefinition(), with{"routes": routes})
	require.Equal(t, []string{"a:ab", "b:ab"}, routed(t, anywhere, "ab"))
	require.Equal(t, []string{"unmatched:"}, routed(t, anywhere, ""))
	whole := steptest.New(t, text.RouteOnContentDefinition(), with{"routes": routes, "match": "whole"})
	require.Equal(t, []string{"a:\ufeffab"}, routed(t, whole, "\ufeffab"))
}

func TestRouteText(t *testing.T) {
	routes := with{"a": "a", "b": "b$"}
	in := "ab\r\nc\r\nb\r\nca"
	require.Equal(t, []string{"a:ab\r\nca", "b:ab\r\nb\r\n", "unmatched:c\r\n", "original:" + in},
		routed(t, steptest.New(t, text.RouteDefinition(), with{"routes": routes}), in))
	grouped := steptest.New(t, text.RouteDefinition(), with{"routes": routes, "group_by": `^(\d+),`})
	in = "1,a\n2,a\n1,aa\nc\n"
	require.Equal(t, []string{"a1:1,a\n1,aa\n", "a2:2,a\n", "unmatched:c\n", "original:" + in}, routed(t, grouped, in))
	var many strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&many, "%d,a\n", i)
	}
	grouped.Fails(many.String(), "more than 1000 FlowFiles")
}

var log = steptest.Repeated("", "2027-01-01T00:00:00Z INFO user=# fetched /orders/# in 12 ms", "\n", "\nERROR code=7\n")

func BenchmarkReplaceLiteral(b *testing.B) {
	steptest.Bench(b, text.ReplaceDefinition(), with{"literal": "INFO", "replacement": "info"}, log)
}

func BenchmarkReplacePattern(b *testing.B) {
	steptest.Bench(b, text.ReplaceDefinition(), with{"pattern": `user=(\d+)`, "replacement": "id:$1"}, log)
}

func BenchmarkReplaceLines(b *testing.B) {
	steptest.Bench(b, text.ReplaceDefinition(), with{"scope": "lines", "pattern": `user=\d+`, "replacement": "user=?"}, log)
}

func BenchmarkExtractText(b *testing.B) {
	steptest.Bench(b, text.ExtractDefinition(), with{"attributes": with{"code": `code=(\d+)`}}, log)
}

func BenchmarkRouteOnContent(b *testing.B) {
	steptest.Bench(b, text.RouteOnContentDefinition(), with{"routes": with{"bad": "ERROR"}}, log)
}

func BenchmarkRouteText(b *testing.B) {
	steptest.Bench(b, text.RouteDefinition(), with{"routes": with{"bad": "ERROR"}}, log)
}
