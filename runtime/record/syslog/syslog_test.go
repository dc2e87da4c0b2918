package syslog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
)

func TestBothStandardsAndTheFilesOfDaemons(t *testing.T) {
	f := formattest.New(t, Definition(), formattest.With{"year": 2024, "timezone": "America/New_York"})
	const unmarked = `{"priority":null,"facility":null,"severity":null,"version":null,`
	for line, want := range map[string]string{
		`<165>1 2024-03-01T12:00:00.123456+01:00 host app 007 ID47 [b@1 k="v\]" k=""][a] ` + "\ufeffgrüß": `{"priority":165,"facility":20,"severity":5,"version":1,` +
			`"timestamp":"2024-03-01T12:00:00.123456+01:00","hostname":"host","app_name":"app","proc_id":"007","msg_id":"ID47",` +
			`"structured_data":{"b@1":{"k":["v]",""]},"a":{}},"message":"grüß"}`,
		"<34>Feb 29 22:14:15 gate su: failed": `{"priority":34,"facility":4,"severity":2,"version":null,"timestamp":"2024-02-29T22:14:15-05:00",` +
			`"hostname":"gate","app_name":"su","proc_id":null,"msg_id":null,"structured_data":null,"message":"failed"}`,
		"Jul  4 01:02:03 web-1 systemd-logind[71]: New\tsession é": unmarked + `"timestamp":"2024-07-04T01:02:03-04:00","hostname":"web-1",` +
			`"app_name":"systemd-logind","proc_id":"71","msg_id":null,"structured_data":null,"message":"New\tsession é"}`,
		"2024-07-04T01:02:03.123456+00:00 web postfix/smtpd[7]: hello": unmarked + `"timestamp":"2024-07-04T01:02:03.123456Z","hostname":"web",` +
			`"app_name":"postfix/smtpd","proc_id":"7","msg_id":null,"structured_data":null,"message":"hello"}`,
	} {
		formattest.RequireRecords(t, f, line+"\r\n\r\n", want)
	}
	result := formattest.Read(f, "nonsense\nNov  3 01:30:00 a b: twice\n<999>1 - - - - - -\n<1>1 - - - - - -\n")
	require.Equal(t, []int{4}, result.Lines)
	for i, want := range []string{"not a message of RFC 3164", "ambiguous_time", "not a message of RFC 5424"} {
		require.ErrorContains(t, result.Unreadable[i].Err, want)
	}
}

func TestAMessageIsAllThatFollowsItsTag(t *testing.T) {
	f := formattest.New(t, Definition(), nil)
	for rest, want := range map[string]string{
		"app[1]: ": `null`, "app[1]:": `null`, "app: ": `null`, "app: app:": `"app:"`, "app[1]: a: b [2]:": `"a: b [2]:"`,
		"last message repeated": `"last message repeated"`, "app[1]:text": `"text"`, "app[1] text": `"text"`,
	} {
		require.Contains(t, formattest.Read(f, "Jan  5 01:02:03 host "+rest).Clean(t)[0], `"message":`+want+"}", rest)
	}
}

func TestTheYearIsTheLatestThatHasCome(t *testing.T) {
	r := &reader{format: &format{}, now: time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)}
	for stamp, want := range map[string]int{"Jan  3 10:00:00": 2027, "Dec 31 23:59:59": 2026, "Feb 29 00:00:00": 2024} {
		written, err := time.Parse(time.Stamp, stamp)
		require.NoError(t, err)
		got, err := r.instant(&written)
		require.NoError(t, err)
		require.Equal(t, written.AddDate(want, 0, 0), got)
	}
}
