//go:build conformance

package across

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
)

// NiFi's samples come without expected results. These tests hold the JSON against the
// standard library, and the rest against what stands in the files.

func eachSample(t *testing.T, pattern string, test func(t *testing.T, name, text string)) {
	for _, path := range formattest.Shared(t, "nifi-records/"+pattern) {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, filepath.Base(path), formattest.File(t, path)) })
	}
}

func TestNiFiJSONSamples(t *testing.T) {
	eachSample(t, "json/*.json*", func(t *testing.T, name, text string) {
		batch := formattest.ReadBatch(t, format(t, "json", with{"allow_comments": filepath.Ext(name) == ".jsonc"}), text)
		binary := "avro"
		if name == "prov-events.json" { // whose keys have spaces
			binary = "parquet"
		}
		require.Equal(t, meanings(t, batch), meanings(t, through(t, format(t, binary), batch)))
		if filepath.Ext(name) == ".jsonc" {
			require.Equal(t, 2, batch.Len())
			return
		}
		var want []string
		for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
			var one json.RawMessage
			require.NoError(t, decoder.Decode(&one))
			if one[0] == '[' {
				one = one[1 : len(one)-1]
			}
			want = append(want, string(one))
		}
		require.JSONEq(t, "["+strings.Join(want, ",")+"]", "["+strings.Join(lines(batch), ",")+"]")
	})
}

func TestNiFiCSVSamples(t *testing.T) {
	eachSample(t, "csv/*.csv", func(t *testing.T, name, text string) {
		properties := with{"fields": "id:int balance:decimal"}
		want, count := `"balance":4750.89,"address":"123 My Street","city":"My City"`, 2
		switch {
		case strings.Contains(name, "spec_delimiter"):
			properties["delimiter"] = "\x01"
		case strings.HasPrefix(name, "single"):
			count = 1
		case name == "prov-events.csv":
			properties, want = with{"fields": "eventOrdinal:int timestamp:timestamp"}, `"timestamp":"2019-01-07T14:59:27.`
		}
		got := formattest.Read(format(t, "csv", properties), text).Clean(t)
		require.Len(t, got, count)
		require.Contains(t, got[0], want)
	})
}

func TestNiFiXMLSamples(t *testing.T) {
	const cleve = `"NAME":"Cleve Butler","AGE":"42","COUNTRY":"USA"`
	const software = `{"num":"123","name":"John Doe","software":{"favorite":"true","text":"Apache NiFi"}}`
	samples := map[string]struct {
		count int
		first string
	}{
		"TextNodeWithAttribute": {1, software}, "person_record": {1, software}, "person": {1, `{"ID":"P1",` + cleve},
		"dataWithArrayOfDifferentTypes": {3, `{"Name":"Param1","text":"String1"}`},
		"field_with_sub-element":        {1, `{"attr":"attr_content","value":"123","text":"content of field"}`},
		"people":                        {4, `{"ID":"P1",` + cleve + `}`}, "people2": {2, cleve}, "people_cdata": {4, cleve},
		"people_namespace": {4, cleve}, "people_no_attributes": {4, cleve}, "people_with_header_and_comments": {4, cleve},
		"people3":      {2, `{"NAME":{"ID":"name1","text":"Cleve Butler"}`},
		"people_array": {4, `"CHILDREN":{"CHILD":["child1","child2"]}`}, "people_array_simple": {4, `"CHILD":["child1","child2"]`},
		"people_complex1": {2, `"CHILD":[{"ID":"1-1-1"`}, "people_complex2": {2, `"CHILDREN":[{`},
		"people_empty": {2, `{"ID":"","NAME":"","AGE":"","COUNTRY":""}`},
		"people_map":   {2, `"MAP":{` + cleve}, "people_map2": {2, `"MAP":{"ENTRY":{` + cleve}, "people_nested": {4, `"ADDRESS":{"STREET":"`},
		"people_tag_in_characters": {5, `"NAME":{"ATTR":"attr content","INNER":"inner content","text":"Cleve Butler"}`},
	}
	eachSample(t, "xml/*.xml", func(t *testing.T, name, text string) {
		want, batch := samples[strings.TrimSuffix(name, ".xml")], formattest.ReadBatch(t, format(t, "xml"), text)
		require.Equal(t, want.count, batch.Len())
		require.Contains(t, lines(batch)[0], want.first)
		require.Equal(t, lines(batch), lines(through(t, format(t, "xml"), batch)))
		require.Equal(t, meanings(t, batch), meanings(t, through(t, format(t, "avro"), batch)))
	})
}

func TestNiFiSchemaSamples(t *testing.T) {
	for _, pattern := range []string{"xml/testschema*", "json/*.avsc"} {
		eachSample(t, pattern, func(t *testing.T, name, text string) {
			require.Empty(t, formattest.Problems(t, definitions["avro"], with{"schema": text}))
			data := map[string]string{"record-choice.avsc": "elements-for-record-choice", "choice-of-string-or-array-record.avsc": "choice-of-string-or-array-record"}[name]
			if data != "" {
				batch := formattest.ReadBatch(t, format(t, "json", with{"schema": text}), formattest.File(t, formattest.Shared(t, "nifi-records/json/"+data+".json")[0]))
				require.Equal(t, meanings(t, batch), meanings(t, through(t, format(t, "avro", with{"schema": text}), batch)))
			}
		})
	}
}

func TestNiFiGrokSamples(t *testing.T) {
	f := format(t, "grok", with{
		"patterns": []string{"%{TIMESTAMP_ISO8601:at} (?<level>[A-Z]+) %{GREEDYDATA:message}"}, "fields": "at:timestamp", "continuation": "stack_trace",
	})
	eachSample(t, "grok/*", func(t *testing.T, name, text string) {
		if name == "grok_patterns.txt" {
			f := format(t, "grok", with{"patterns": []string{"%{LINE}"}, "definitions": text})
			got := formattest.Read(f, "Feb 19 19:22:11 host app[1]: one\n2021-02-19T19:22:11Z host app: two\n").Clean(t)
			require.Contains(t, got[0], `"message":" one"`)
			require.Contains(t, got[1], `"timestamp":"2021-02-19T19:22:11Z"`)
			return
		}
		result := formattest.Read(f, text)
		require.Len(t, result.Clean(t), strings.Count("\n"+text, "\n2016-"))
		require.Contains(t, result.Records[0], `{"at":"`+text[:10]+"T"+text[11:19])
		require.Equal(t, strings.Count(text, "frames omitted"), strings.Count(strings.Join(result.Records, ""), `frames omitted"}`))
	})
}
