package xml_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
	"github.com/weir/weir/runtime/record/xml"
)

type with = formattest.With

func TestDocumentsAsPeopleWriteThem(t *testing.T) {
	for name, c := range map[string]struct {
		with       with
		text, want string
	}{
		"children of the root": {nil, "<?xml version='1.0'?>\r\n<!-- c --><a x='1'>\r\n <r id='1'><n>01</n></r>\r\n <r><n/></r></a>", `{"id":"1","n":"01"}|{"n":""}`},
		"the root itself":      {nil, `<r id="1"><n>a</n><o><p>b</p></o></r>`, `{"id":"1","n":"a","o":{"p":"b"}}`},
		"named, at any depth":  {with{"record": "r"}, `<a><title>t</title><b><r><r>1</r></r></b><r>2</r></a>`, `{"r":"1"}|{"text":"2"}`},
		"repeats":              {with{"lists": []string{"c"}}, `<a><r><b>1</b><c>2</c><b>3</b></r></a>`, `{"b":["1","3"],"c":["2"]}`},
		"mixed content":        {nil, `<a><r><p k="v"> x <i>y</i>z </p></r></a>`, `{"p":{"k":"v","i":"y","text":"x z"}}`},
		"namespaces and nil":   {nil, `<s:a xmlns:s="u"><s:r xmlns="v"><s:n xsi:nil="true"/></s:r></s:a>`, `{"n":null}`},
		"indentation":          {nil, "<a><r><b>\n  </b><c> </c><d>&#10;</d></r></a>", `{"b":"","c":" ","d":"\n"}`},
		"escapes":              {nil, `<r><n>&lt;&#233;<![CDATA[&]]></n></r>`, `{"n":"<é&"}`},
		"declared encoding":    {nil, "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><r><n>\xe9</n></r>", `{"n":"é"}`},
		"given encoding":       {with{"encoding": "windows-1252"}, "<r><n>\x80</n></r>", `{"n":"€"}`},
		"libxml2's ascii":      {nil, `<?xml version='1.0' encoding='ASCII'?><r><n>&#233;</n></r>`, `{"n":"é"}`},
		"a wrong utf-16":       {nil, `<?xml version="1.0" encoding="utf-16"?><r><n>é</n></r>`, `{"n":"é"}`},
		"utf-16":               {nil, "\xff\xfe<\x00r\x00>\x00\xe9\x00<\x00/\x00r\x00>\x00", `{"text":"é"}`},
		"typed":                {with{"fields": "id:int n:decimal"}, "<r><id>9007199254740993</id><n>\n 12.340 </n></r>", `{"id":9007199254740993,"n":12.340}`},
	} {
		t.Run(name, func(t *testing.T) {
			formattest.RequireRecords(t, formattest.New(t, xml.Definition(), c.with), c.text, strings.Split(c.want, "|")...)
		})
	}
}

func TestFaultsOfTheDocumentAreNamed(t *testing.T) {
	f := formattest.New(t, xml.Definition(), nil)
	for text, want := range map[string]string{
		"<a><r k='1'/>\n<s/></a>":                     "line 2: the root holds both <r> and <s>",
		"<a><r><n>1</r></a>":                          "</r> stands where <n> has to end",
		"<a><r k='1'/>":                               "ends inside <a>",
		"id,name\n1,a":                                "not XML",
		"<r><n>\xe9</n></r>":                          "set encoding",
		"<r><n>R&D</n></r>":                           "a bare & is written &amp;",
		strings.Repeat("<a>", 1<<20):                  "past the limit of 100 levels",
		"<r><n>" + strings.Repeat("x", 17<<20):        "longer than the limit of 16 MiB",
		"<r><n>1</n>" + strings.Repeat("<a/>", 1<<20): "limit of 1048576 elements",
	} {
		require.ErrorContains(t, formattest.Read(f, text).Err, want)
	}
	require.ErrorContains(t, formattest.Read(formattest.New(t, xml.Definition(), with{"record": "row"}), "<a><Row/></a>").Err, "no element <row>, but others such as <Row>")
}

func TestEntitiesAreNeitherFetchedNorExpanded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the reader called out") }))
	defer server.Close()
	f := formattest.New(t, xml.Definition(), nil)
	formattest.RequireRecords(t, f, `<!DOCTYPE r SYSTEM "`+server.URL+`"><r><n>a</n></r>`, `{"n":"a"}`)
	for _, entity := range []string{`SYSTEM "` + server.URL + `"`, `"ha"`} {
		require.ErrorContains(t, formattest.Read(f, `<!DOCTYPE r [<!ENTITY e `+entity+`>]><r><n>&e;</n></r>`).Err, "are not expanded")
	}
}

func TestABadRecordFailsAlone(t *testing.T) {
	f := formattest.New(t, xml.Definition(), with{"fields": "n:int at:timestamp", "timezone": "America/New_York"})
	result := formattest.Read(f, "<a>\n<r><n>n/a</n></r>\n<r n='1'><n>2</n></r>\n<r><at>2024-11-03 01:30</at></r><r><n>3</n></r></a>")
	require.Equal(t, []string{`{"n":3}`}, result.Records)
	for i, want := range []string{"null_values", "attribute_prefix", "ambiguous_time"} {
		require.ErrorContains(t, result.Unreadable[i].Err, want)
		require.Equal(t, i+2, result.Unreadable[i].Line)
		require.ErrorContains(t, formattest.Read(f, string(result.Unreadable[i].Source)).Unreadable[0].Err, want)
	}
}

func TestWriting(t *testing.T) {
	f := formattest.New(t, xml.Definition(), with{"root": "orders", "record": "order", "attribute_prefix": "@"})
	const good = `{"@id":"1\"","größe":{"@unit":"cm","text":"<9"},"item":["a","b"]}`
	text, err := formattest.Write(f, nil, formattest.Batch(t, `{"a b":1}`, good, `{"a":[[1]]}`, `{"a":"\u0001"}`, `{"@a":[1]}`))
	require.Equal(t, `<?xml version="1.0" encoding="UTF-8"?>`+"\n<orders>\n"+
		`<order id="1&quot;"><größe unit="cm">&lt;9</größe><item>a</item><item>b</item></order>`+"\n</orders>\n", text)
	for _, want := range []string{`field "a b": an XML name`, "a list directly inside a list", "character U+0001", "an attribute cannot hold"} {
		require.ErrorContains(t, err, want)
	}
	formattest.RequireRecords(t, f, text, good)
	_, err = formattest.Write(f, strings.NewReader(text), formattest.Batch(t, good))
	require.ErrorContains(t, err, "cannot be appended to")
}
