package graph_test

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
)

func ticks(t *testing.T, s graph.Schedule, after string, count int) (texts []string) {
	at, err := time.Parse(time.RFC3339Nano, after)
	require.NoError(t, err)
	for range count {
		at, err = s.Next(at)
		require.NoError(t, err)
		texts = append(texts, at.Format(time.RFC3339))
	}
	return texts
}

func TestNext(t *testing.T) {
	const newYork = "America/New_York"
	for name, c := range map[string]struct {
		cron, zone, after string
		want              []string
	}{
		"a time in the spring gap fires when the gap ends": {"30 2 * * *", newYork, "2027-03-13T00:00:00Z",
			[]string{"2027-03-13T02:30:00-05:00", "2027-03-14T03:00:00-04:00", "2027-03-15T02:30:00-04:00"}},
		"a time in the autumn repeat fires once": {"30 1 * * *", newYork, "2027-11-07T00:00:00Z",
			[]string{"2027-11-07T01:30:00-04:00", "2027-11-08T01:30:00-05:00"}},
		"a restart in the repeated hour does not fire again": {"30 1 * * *", newYork, "2027-11-07T01:10:00-05:00",
			[]string{"2027-11-08T01:30:00-05:00"}},
		"every five minutes, through the gap": {"*/5 * * * *", newYork, "2027-03-14T01:50:00-05:00",
			[]string{"2027-03-14T01:55:00-05:00", "2027-03-14T03:00:00-04:00", "2027-03-14T03:05:00-04:00"}},
		"every five minutes, through the repeat": {"*/5 * * * *", newYork, "2027-11-07T01:50:00-04:00",
			[]string{"2027-11-07T01:55:00-04:00", "2027-11-07T01:00:00-05:00", "2027-11-07T01:05:00-05:00"}},
		"a gap at midnight": {"0 0 * * *", "America/Santiago", "2027-09-04T12:00:00Z",
			[]string{"2027-09-05T01:00:00-03:00", "2027-09-06T00:00:00-03:00"}},
		"a gap of half an hour": {"15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00:00Z",
			[]string{"2027-10-03T02:30:00+11:00", "2027-10-04T02:15:00+11:00"}},
		"the end of a distant leap year": {"0 12 * * *", newYork, "2040-12-30T20:00:00Z",
			[]string{"2040-12-31T12:00:00-05:00", "2041-01-01T12:00:00-05:00"}},
		"seconds, in UTC": {"*/20 * * * * *", "", "2027-01-01T01:00:19.5+01:00",
			[]string{"2027-01-01T00:00:20Z", "2027-01-01T00:00:40Z"}},
		"a day or a weekday": {"0 0 6 * MON", "", "2027-01-01T00:00:00Z", []string{"2027-01-04T00:00:00Z", "2027-01-06T00:00:00Z"}},
		"the last day":       {"0 0 L * *", "", "2028-02-01T00:00:00Z", []string{"2028-02-29T00:00:00Z"}},
	} {
		require.Equal(t, c.want, ticks(t, graph.Schedule{Cron: c.cron, Timezone: c.zone}, c.after, len(c.want)), name)
	}
	require.Equal(t, []string{"2027-01-01T00:01:00Z"}, ticks(t, graph.Schedule{Every: time.Minute}, "2027-01-01T00:00:00Z", 1))
}

func TestDailyCronFiresOnceEachDay(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca"} {
		for hour := range 4 {
			clock := time.Date(0, 1, 1, hour, r.IntN(60), 0, 0, time.UTC)
			s := graph.Schedule{Cron: clock.Format("4 15 * * *"), Timezone: zone}
			all := ticks(t, s, "2027-01-01T00:00:00Z", 370)
			first, err := time.Parse(time.DateOnly, all[0][:len(time.DateOnly)])
			require.NoError(t, err)
			for i, tick := range all {
				require.Equal(t, first.AddDate(0, 0, i).Format(time.DateOnly), tick[:len(time.DateOnly)], "%+v", s)
			}
		}
	}
}

func TestNextRefuses(t *testing.T) {
	for want, s := range map[string]graph.Schedule{
		"neither every nor cron": {},
		"not five fields":        {Cron: "TZ=UTC 0 0 * * *"},
		"not a cron schedule":    {Cron: "61 * * * *"},
		"never comes":            {Cron: "0 0 31 4 *", Timezone: "Europe/Berlin"},
		"not a time zone":        {Cron: "* * * * *", Timezone: "Local"},
	} {
		_, err := s.Next(time.Now())
		require.ErrorContains(t, err, want)
	}
}
