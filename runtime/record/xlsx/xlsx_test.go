package xlsx_test

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
	"github.com/weir/weir/runtime/record/xlsx"
)

type with = formattest.With

// workbook has a sheet for each run of rows, named S0 and so on, laid out as Excel does it.
func workbook(t *testing.T, properties string, sheets ...string) string {
	var listed, related string
	parts := map[string]string{
		"_rels/.rels":    `<Relationships><Relationship Id="r" Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/strings.xml": `<sst><si><t>a</t></si><si><r><t>ri</t></r><r><rPr><b/></rPr><t>ch_x000D_</t></r><rPh><t>guide</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[Red]#,##0.000\ &quot;days&quot;"/><numFmt numFmtId="165" formatCode="00000"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="46"/><xf numFmtId="20"/></cellXfs></styleSheet>`,
	}
	for i, rows := range sheets {
		listed += fmt.Sprintf(`<sheet name="S%d" r:id="s%[1]d"/>`, i)
		related += fmt.Sprintf(`<Relationship Id="s%d" Type="x/worksheet" Target="/xl/s%[1]d.xml"/>`, i)
		parts[fmt.Sprintf("xl/s%d.xml", i)] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
	}
	parts["xl/workbook.xml"] = `<workbook><workbookPr ` + properties + `/><sheets>` + listed + `</sheets></workbook>`
	parts["xl/_rels/workbook.xml.rels"] = `<Relationships>` + related +
		`<Relationship Id="a" Type="x/styles" Target="styles.xml"/><Relationship Id="b" Type="x/sharedStrings" Target="strings.xml"/></Relationships>`
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		w, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(w, content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.String()
}

func row(texts ...string) string {
	cells := ""
	for _, text := range texts {
		if cells += "<c/>"; text != "" {
			cells = strings.TrimSuffix(cells, "<c/>") + `<c t="inlineStr"><is><t>` + text + `</t></is></c>`
		}
	}
	return "<row>" + cells + "</row>"
}

func TestCellsKeepTheirTypes(t *testing.T) {
	f := formattest.New(t, xlsx.Definition(), nil)
	for cell, want := range map[string]string{
		`t="s"><v>1</v>`: `"rich\r"`, `t="b"><v>1</v>`: `true`, `><v>1.1000000000000001</v>`: `1.1`, `><f>1+1</f><v>2</v>`: `2`,
		`t="str"><f>""</f><v/>`: `""`, `s="1"><v>45352</v>`: `"2024-03-01"`, `s="1"><v>1</v>`: `"1900-01-01"`,
		`s="2"><v>45352.499999999971</v>`: `"2024-03-01T12:00:00Z"`, `s="1"><v>45352.5</v>`: `"2024-03-01T12:00:00Z"`,
		`s="3"><v>12.34</v>`: `12.340`, `s="3"><v>12.3456</v>`: `12.3456`, `s="4"><v>1234</v>`: `"01234"`,
		`s="5"><v>1.5</v>`: `"36h0m0s"`, `s="6"><v>0.75</v>`: `"18:00:00"`, `t="d"><v>2024-03-01</v>`: `"2024-03-01"`,
	} {
		require.Equal(t, []string{`{"a":` + want + `}`}, formattest.Read(f, workbook(t, "", row("a")+`<row><c `+cell+`</c></row>`)).Clean(t), cell)
	}
	require.Equal(t, []string{`{"a":"1904-01-02"}`}, formattest.Read(f, workbook(t, `date1904="1"`, row("a")+`<row><c s="1"><v>1</v></c></row>`)).Clean(t))
}

func TestSheetsAsPeopleLayThemOut(t *testing.T) {
	table := row("", " ID ", "name", "name") + row() + row("", "1", "a") + row("", "2", "b", "c", "", "extra")
	want := []string{`{"id":1,"name":"a","name_2":null}`, `{"id":2,"name":"b","name_2":"c","column_6":"extra"}`}
	f := formattest.New(t, xlsx.Definition(), with{"fields": "id:int"})
	for _, above := range []string{"", row("Report") + row(), row("ID")} {
		require.Equal(t, want, formattest.Read(f, workbook(t, "", "", above+table)).Clean(t))
	}
	require.Equal(t, want, formattest.Read(f, workbook(t, "", row("Read me"), table)).Clean(t))
	require.ErrorContains(t, formattest.Read(f, workbook(t, "", table, table)).Err, "more than one sheet")
	require.ErrorContains(t, formattest.Read(f, workbook(t, "", row("ip", "name"))).Err, `has no column "id"`)

	f = formattest.New(t, xlsx.Definition(), nil)
	require.ErrorContains(t, formattest.Read(f, workbook(t, "", row("Report")+table)).Err, "looks like a title")
	two := workbook(t, "", table, row("a")+row("1"))
	require.ErrorContains(t, formattest.Read(f, two).Err, `set sheet to one of ["S0" "S1"]`)
	require.Equal(t, []string{`{"x":"a"}`, `{"x":"1"}`},
		formattest.Read(formattest.New(t, xlsx.Definition(), with{"sheet": "s1", "header": false, "columns": []string{"x"}}), two).Clean(t))
}

func TestABadRowFailsAloneAndCanBeRetried(t *testing.T) {
	zone := with{"timezone": "America/New_York"}
	result := formattest.Read(formattest.New(t, xlsx.Definition(), zone), workbook(t, "", row("a", "b")+
		`<row r="5"><c r="B5" t="e"><v>#N/A</v></c></row><row><c s="2"><v>45599.0625</v></c></row><row><c><f>A1</f></c></row>`+row("x")))
	require.Equal(t, []string{`{"a":"x","b":null}`}, result.Records)
	for i, want := range []string{`field "b": the cell holds the error "#N/A"`, "ambiguous_time", "result was not saved"} {
		require.ErrorContains(t, result.Unreadable[i].Err, want)
		require.Equal(t, 5+i, result.Unreadable[i].Line)
	}
	zone["null_values"], zone["ambiguous_time"] = []string{"#N/A"}, "later"
	for i, want := range []string{`{"a":null,"b":null}`, `{"a":"2024-11-03T01:30:00-05:00","b":null}`} {
		require.Equal(t, []string{want}, formattest.Read(formattest.New(t, xlsx.Definition(), zone), string(result.Unreadable[i].Source)).Clean(t))
	}
}

func TestHostileWorkbooksAreRefused(t *testing.T) {
	f := formattest.New(t, xlsx.Definition(), nil)
	for want, file := range map[string]string{
		"200 times its size":     workbook(t, "", strings.Repeat(" ", 33<<20)),
		"limit of 16 MiB":        workbook(t, "", row(strings.Repeat("x", 17<<20))),
		"limit of 16384 columns": workbook(t, "", `<row><c r="ZZZZZZZZZZZZZZZZ1"><v>1</v></c></row>`),
		"text that is not there": workbook(t, "", `<row><c t="s"><v>9</v></c></row>`),
		"save it as .xlsx":       "\xd0\xcf\x11\xe0" + strings.Repeat("\x00", 100),
		"not an xlsx workbook":   "id,name\n",
	} {
		require.ErrorContains(t, formattest.Read(f, file).Err, want)
	}
}

func TestWhatACellCannotHoldFails(t *testing.T) {
	f := formattest.New(t, xlsx.Definition(), with{"fields": "at:timestamp"})
	for _, value := range []string{
		`"n":9007199254740993`, `"n":9007199254740992`, `"n":0.12345678901234567891`, `"n":[1]`, `"n":"` + strings.Repeat("x", 32768) + `"`,
		`"at":"1899-01-01T00:00:00Z"`, `"at":"2024-03-01T12:00:00.000000001Z"`,
	} {
		file, err := formattest.Write(f, nil, formattest.Batch(t, "{"+value+"}", `{"at":"2024-03-01"}`))
		require.ErrorContains(t, err, "a cell cannot hold", value)
		require.Len(t, formattest.Read(f, file).Clean(t), 1)
	}
	f = formattest.New(t, xlsx.Definition(), with{"fields": "n:string"})
	file := formattest.MustWrite(t, f, formattest.Batch(t, `{"n":9007199254740993}`))
	require.Equal(t, []string{`{"n":"9007199254740993"}`}, formattest.Read(f, file).Clean(t))
}
