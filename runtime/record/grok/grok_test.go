package grok_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record/grok"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

type with = formattest.With

func TestPatternsMakeTypedFields(t *testing.T) {
	properties := with{
		"patterns":    []string{`%{TIMESTAMP_ISO8601:at} %{ZIP:zip}(?: %{INT:id:long})?`, `(?<zip>\d+)|=%{NUMBER:total}`},
		"definitions": "\ufeff# codes\r\nZIP\t(\\d{5})\r\n", "fields": "at:timestamp total:decimal",
	}
	formattest.RequireRecords(t, formattest.New(t, grok.Definition(), properties), "2024-03-01 12:00:00,123456 01234 9007199254740993\r\n\r\n007\n=12.340",
		`{"at":"2024-03-01T12:00:00.123456Z","zip":"01234","id":9007199254740993,"total":null}`,
		`{"at":null,"zip":"007","id":null,"total":null}`, `{"at":null,"zip":null,"id":null,"total":12.340}`)
	require.Equal(t, value.Schema{Closed: true, Fields: []value.Field{
		{Name: "at", Type: value.TypeTimestamp}, {Name: "zip", Type: value.TypeString}, {Name: "id", Type: value.TypeInt}, {Name: "total", Type: value.TypeDecimal},
	}}, formattest.Config(t, grok.Definition(), properties).(schema.Shaper).OutputFields(value.Schema{}))
}

func TestAnAccessLogReadsByItsNamedPattern(t *testing.T) {
	f := formattest.New(t, grok.Definition(), with{"patterns": []string{"%{COMBINEDAPACHELOG}"}, "fields": "timestamp:timestamp"})
	got := formattest.Read(f, `127.0.0.1 - - [10/Oct/2000:13:55:36 -0700] "GET /a HTTP/1.0" 200 2326 "-" "curl"`).Clean(t)
	require.Contains(t, got[0], `"timestamp":"2000-10-10T13:55:36-07:00","http.request.method":"GET"`)
	require.Contains(t, got[0], `"http.response.status_code":200`)
}

func TestLinesThatMatchNothing(t *testing.T) {
	const log = "stray\nERROR boom\n  at a\n\n  at b\n\nINFO fine\n"
	patterns := []string{"%{LOGLEVEL:level} %{GREEDYDATA:message}"}
	result := formattest.Read(formattest.New(t, grok.Definition(), with{"patterns": patterns}), log)
	require.Equal(t, []int{2, 7}, result.Lines)
	require.Len(t, result.Unreadable, 3)
	require.ErrorContains(t, result.Unreadable[1].Err, "set continuation")

	f := formattest.New(t, grok.Definition(), with{"patterns": patterns, "continuation": "message"})
	require.Equal(t, "stray\n", string(formattest.Read(f, log).Unreadable[0].Source))
	formattest.RequireRecords(t, f, log[len("stray\n"):], `{"level":"ERROR","message":"boom\n  at a\n\n  at b"}`, `{"level":"INFO","message":"fine"}`)
}

func TestBadPatternsFailValidation(t *testing.T) {
	definitions := "LOOP a%{LOOP}\nP0 x\n"
	for i := range 40 {
		definitions += fmt.Sprintf("P%d %%{P%d}%%{P%[2]d}\n", i+1, i)
	}
	for pattern, want := range map[string]string{
		"%{GREEDYDAT:a}": "did you mean GREEDYDATA?", "%{LOOP:a}": "refers to itself", "%{P40:a}": "past the limit",
		"%{WORD}": "no pattern makes a field", "%{WORD:a:number}": "not a type", "(?=x)%{WORD:a}": "unsupported Perl syntax",
		"%{WORD:ab}": `declares "a", which no pattern makes`,
	} {
		require.Contains(t, formattest.Problems(t, grok.Definition(), with{"patterns": []string{pattern}, "definitions": definitions, "fields": "a:int"}), want)
	}
}
