package engine_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func generateTo(schedule string) string {
	return "processor \"generate\" \"in\" {\n" + schedule + "\n}\nprocessor \"sink\" \"out\" { from = [in.success] }"
}

func (r *rig) times(sink string) (times []string) {
	for _, d := range r.got(sink) {
		times = append(times, d.at.UTC().Format("01-02 15:04:05"))
	}
	return times
}

func sleepUntil(t *testing.T, moment string) {
	at, err := time.Parse(time.DateTime, moment)
	require.NoError(t, err)
	time.Sleep(time.Until(at))
}

func TestTimerFiresAtTheStartAndThenEachPeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.start(generateTo(`every = "10s"`))
		time.Sleep(25 * time.Second)
		require.Equal(t, []string{"01-01 00:00:00", "01-01 00:00:10", "01-01 00:00:20"}, r.times("out"))
	})
}

func TestCronFiresOnceAcrossClockChanges(t *testing.T) {
	// In 2000, Berlin skipped 02:30 on 26 March and had it twice on 29 October.
	for from, want := range map[string][]string{
		"2000-03-25 00:00:00": {"03-25 01:30:00", "03-26 01:00:00", "03-27 00:30:00"},
		"2000-10-28 00:00:00": {"10-28 00:30:00", "10-29 00:30:00", "10-30 01:30:00"},
	} {
		synctest.Test(t, func(t *testing.T) {
			sleepUntil(t, from)
			r := newRig(t)
			r.start(generateTo("cron = \"30 2 * * *\"\ntimezone = \"Europe/Berlin\""))
			time.Sleep(70 * time.Hour)
			require.Equal(t, want, r.times("out"))
		})
	}
}

func TestRestartRepeatsNoTickAndMakesUpForMissedOnesOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for _, period := range [][2]string{{"00:30:00", "01:00:01"}, {"01:00:02", "01:30:00"}, {"05:30:00", "06:10:00"}} {
			sleepUntil(t, "2000-01-01 "+period[0])
			e := r.start(generateTo(`cron = "0 * * * *"`))
			sleepUntil(t, "2000-01-01 "+period[1])
			e.stop()
		}
		require.Equal(t, []string{"01-01 01:00:00", "01-01 05:30:00", "01-01 06:00:00"}, r.times("out"))
	})
}

func TestScheduledDestinationTakesWhatHasGatheredAtEachTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.start(feedTo(`cron = "* * * * *"`))
		for _, text := range numbers(3) {
			r.feed(text)
			time.Sleep(35 * time.Second)
		}
		time.Sleep(time.Minute)
		require.Equal(t, []string{"01-01 00:01:00", "01-01 00:01:00", "01-01 00:02:00"}, r.times("out"))
	})
}
