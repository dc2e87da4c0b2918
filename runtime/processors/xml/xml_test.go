package xml_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/processors/internal/steptest"
	"github.com/weir/weir/runtime/processors/xml"
)

type with = steptest.With

const shop = `<?xml version="1.0"?>
<!DOCTYPE shop SYSTEM "absent.dtd">
<shop xmlns="urn:shop" xmlns:m="urn:money" xml:lang="en">
  <item id="007" m:tax="1"><name>a &lt; <![CDATA[<b>]]></name><m:price>12.340</m:price></item>
  <!-- sold out -->
  <item id="8" xmlns:m="urn:other"><name/><m:price>2</m:price></item>
</shop>`

func TestMain(m *testing.M) { steptest.Main(m) }

func TestXPath(t *testing.T) {
	for path, want := range map[string]string{
		`/shop/item[1]/@id`: "007", `//item[1]/name`: "a < <b>", `//item[1]/name/text()`: "a < <b>", `//item[@id=8]/name`: "",
		`//item[m:price > 10]/m:price`: "12.340", `//item[last()]/@id`: "8", `//@m:tax`: "1", `count(/shop/@*)`: "1", `//comment()`: " sold out ",
		`sum(//m:price)`: "14.34", `count(//item) = 2`: "true", `concat(name(/*), '!')`: "shop!", `//name/../..//item[2]/@id`: "8",
		`//item[2]/preceding-sibling::item/@id`: "007", `namespace-uri(/*)`: "urn:shop",
		`//absent`: "unset", `number(//name)`: "unset",
	} {
		got, set := steptest.New(t, xml.EvaluateDefinition(), with{"attributes": with{"a": path}}).One(shop, "a", "stale").Attrs["a"]
		if !set {
			got = "unset"
		}
		require.Equal(t, want, got, path)
	}
	for _, path := range []string{"", "/a[", "nope()", "$x", "/a b", "/a]", "/a) or (b", "//", "document('a.xml')", "count(1)", "not()", "'a'/b", "'a", "namespace::a", "concat(1,)"} {
		steptest.Refused(t, xml.EvaluateDefinition(), with{"attributes": with{"a": path}}, "For a in attributes")
	}
}

func TestAxesAndFunctions(t *testing.T) {
	const text = `<r><g><a>1</a><a k="x">2</a><a k="y">3</a></g><g><b>4</b><a k="z" j="w">5</a></g></r>`
	for path, want := range map[string]string{
		`//a[@k][1]`: "2,5", `//a[@k][last()]`: "3,5", `(//a[@k])[2]`: "3", `//a/@*[2]`: "w", `//a/..`: "123,45", `//a[. > 1 and . != 3]`: "2,5",
		`//b/preceding::a[1]`: "3", `//b/preceding::*[4]`: "123", `//a[1]/following::*[2]`: "3", `//@j/ancestor::*[2]`: "45", `//b | //a[2]`: "2,4",
		`//a[position() mod 2 = 1]`: "1,3,5", `//g[a = 5 = true()]`: "45", `count(//a/..) * -1.5`: "-3", `1 div 0 > 1 or nope`: "true", `string(0 * -1)`: "0",
		`substring('12345', 1.5, 2.6)`: "234", `translate('--aaa--', 'a-', 'A')`: "AAA", `substring-before('1/2', '/')`: "1", `round(-2.5)`: "-2",
		`normalize-space(' a  b ')`: "a b", `string-length('é')`: "1", `string-join(//@k, '+')`: "x+y+z", `concat(1 div 0, number('0x1'))`: "InfinityNaN",
	} {
		got := steptest.New(t, xml.EvaluateDefinition(), with{"content": path, "on_several": "list"}).One(text).Text
		require.Equal(t, want, strings.NewReplacer(`"`, "", "[", "", "]", "").Replace(got), path)
	}
}

func TestEvaluateSettings(t *testing.T) {
	for want, settings := range map[string]with{
		`<m:price xmlns:m="urn:other" xmlns="urn:shop">2</m:price>`: {"content": "/s:shop//p:price", "namespaces": with{"s": "urn:shop", "p": "urn:other"}},
		`["007","8"]`:              {"content": "//@id", "on_several": "list"},
		`["007","12.340","8","2"]`: {"content": "//m:price | //@id", "on_several": "list"},
		`[]`:                       {"content": "//absent", "on_several": "list"},
		`007`:                      {"content": "//@id", "on_several": "first", "attributes": with{"a": "//name"}},
	} {
		require.Equal(t, want, steptest.New(t, xml.EvaluateDefinition(), settings).One(shop).Text)
	}
	steptest.New(t, xml.EvaluateDefinition(), with{"content": "//item"}).Fails(shop, "finds 2 nodes")
	long := "<a>" + strings.Repeat("<b/>", 8000) + "<b>end</b><c/></a>"
	require.Equal(t, "end", steptest.New(t, xml.EvaluateDefinition(), with{"content": "/a/b[last()]/text()"}).One(long).Text)
	require.Equal(t, "8000", steptest.New(t, xml.EvaluateDefinition(), with{"content": "count(//b[position() > 1]/following-sibling::*[1])"}).One(long).Text)
	steptest.New(t, xml.EvaluateDefinition(), with{"content": "//b[. = //c]"}).Fails(long, "too many times")
	steptest.Refused(t, xml.EvaluateDefinition(), with{"content": "/x:a", "namespaces": with{"s": "urn:shop"}}, "prefix x")
}

func TestSplit(t *testing.T) {
	require.Equal(t, []string{
		`<item xmlns:m="urn:money" xmlns="urn:shop" id="007" m:tax="1"><name>a &lt; <![CDATA[<b>]]></name><m:price>12.340</m:price></item>`,
		`<item xmlns="urn:shop" id="8" xmlns:m="urn:other"><name/><m:price>2</m:price></item>`,
	}, steptest.New(t, xml.SplitDefinition(), nil).Pieces(shop))
	const nested = `<a><b><b/></b><c><p:b xmlns:p="u"/></c></a>`
	for want, settings := range map[string]with{
		`<b/>|<p:b xmlns:p="u"/>`:        {"depth": 2},
		`<b><b/></b>|<p:b xmlns:p="u"/>`: {"element": "b"},
		`<p:b xmlns:p="u"/>`:             {"element": "p:b"},
		`<b><b/></b>`:                    {"element": "b", "depth": 1},
		``:                               {"depth": 3},
	} {
		require.Equal(t, want, strings.Join(steptest.New(t, xml.SplitDefinition(), settings).Pieces(nested), "|"))
	}
	require.Len(t, steptest.New(t, xml.SplitDefinition(), with{"max_size": "200B"}).Pieces(orders(3000)), 3000)
	steptest.Refused(t, xml.SplitDefinition(), with{"element": "/a/b"}, "not a path")
}

func anyElement(depth int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		name := rapid.SampledFrom([]string{"a", "é"}).Draw(t, "name")
		start := name + rapid.SampledFrom([]string{"", ` k='>'`, "\r\nk = \"&#9;\" "}).Draw(t, "attributes")
		if depth == 0 {
			return "<" + start + "/>"
		}
		inner := rapid.OneOf(anyElement(depth-1), rapid.SampledFrom([]string{"text", "\r\n", "&amp;", "<![CDATA[</a>]]>", "<!-- <a> -->", "<?p </a>?>"}))
		return fmt.Sprintf("<%s>%s</%s >", start, strings.Join(rapid.SliceOfN(inner, 0, 4).Draw(t, "inner"), ""), name)
	})
}

func TestPiecesAreAsTheyWereWritten(t *testing.T) {
	split, last := steptest.New(t, xml.SplitDefinition(), nil), steptest.New(t, xml.EvaluateDefinition(), with{"content": "/r/*[last()]"})
	rapid.Check(t, func(r *rapid.T) {
		elements := rapid.SliceOfN(rapid.IntRange(0, 3).AsAny(), 1, 5).Draw(r, "depths")
		var want []string
		for _, depth := range elements {
			want = append(want, anyElement(depth.(int)).Draw(r, "element"))
		}
		text := "<r>" + strings.Join(want, rapid.SampledFrom([]string{"", "\n  ", "<!---->"}).Draw(r, "between")) + "</r>"
		require.Equal(r, want, split.Pieces(text))
		require.Equal(r, want[len(want)-1], last.One(text).Text)
	})
}

func TestBothReadersTakeOrExplainTheSameTexts(t *testing.T) {
	for name, step := range map[string]steptest.Step{
		"evaluate": steptest.New(t, xml.EvaluateDefinition(), with{"content": "/a/b", "max_size": "100kB"}),
		"split":    steptest.New(t, xml.SplitDefinition(), with{"max_size": "100kB"}),
	} {
		t.Run(name, func(t *testing.T) {
			declared := func(encoding string) string { return `<?xml version="1.0" encoding='` + encoding + "'?>\r\n" }
			const body = "<a><b>é</b></a>\r\n"
			for _, text := range []string{
				"\ufeff" + body, steptest.UTF16("\ufeff" + declared("UTF-16") + body), declared("utf-16") + body,
				steptest.UTF16(body), declared("cp1252") + "<a><b>\xe9</b></a>",
				declared("ISO-8859-1") + "<a><b>\xe9</b></a>", "\ufeff" + declared("windows-1252") + body,
			} {
				require.Equal(t, []string{"<b>é</b>"}, step.Pieces(text))
			}
			for text, words := range map[string]string{
				"": "no root", "{}": "outside the root", "<a><b/>\n": "line 2: invalid XML: the text is cut short", "<a><b": "cut short",
				"<a><b></a>": "</a> closes no", "<a/><a/>": "second root", "<a><b>\xe9</b></a>": "convert_encoding",
				declared("ansi") + body: "not an encoding", strings.Repeat("<a>", 10_001): "10,000 levels",
				`<!DOCTYPE a [<!ENTITY e SYSTEM "absent.txt">]><a><b>&e;</b></a>`: "not expanded",
				"<a><b>" + strings.Repeat("x", 100_000) + "</b></a>":              "max_size", "<a>" + strings.Repeat("x", 400_000): "max_size",
			} {
				step.Fails(text, words)
			}
		})
	}
}

var orders = steptest.Repeated(`<orders xmlns="urn:shop">`, `<order id="#"><name>customer #</name><status>open</status><total>12.50</total></order>`, "\n", "</orders>")

func BenchmarkSplitXML(b *testing.B) { steptest.Bench(b, xml.SplitDefinition(), nil, orders) }

func BenchmarkEvaluateXPath(b *testing.B) {
	steptest.Bench(b, xml.EvaluateDefinition(), with{"attributes": with{"name": "/orders/order[@id=7919]/name", "total": "sum(//total)"}}, orders)
}

func BenchmarkEvaluateXPathByPosition(b *testing.B) {
	steptest.Bench(b, xml.EvaluateDefinition(), with{"attributes": with{"last": "/orders/order[last()]/@id", "second": "//order[2]/@id"}}, orders)
}
