package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReportJudgesMedians(t *testing.T) {
	records := &fixture{workload: workloadsNamed([]string{"records"})[0], count: 1000}
	weir := entry{Program: weirName, Runs: []sample{
		{rate: 9000, peakMemory: 20}, {rate: 1000, peakMemory: 200}, {rate: 5000, peakMemory: 10},
	}}
	render := func(entries ...entry) string {
		var out strings.Builder
		require.NoError(t, report{Results: []result{newResult(records, entries)}}.print(&out, "markdown"))
		return out.String()
	}

	out := render(weir, entry{Program: bentoName, Runs: []sample{{rate: 1000}}})
	assert.Contains(t, out, "| records | 1,000 | weir |  |  | 200 MB | 5,000/s |  |")
	assert.Contains(t, out, "| records | rate against Bento | 5.00x | at least 5x (aim: 10x) | yes |")
	assert.Contains(t, out, "| records | peak memory | 200 MB | under 200 MB | **no** |")

	out = render(weir, entry{Program: bentoName, Runs: []sample{{rate: 1000}, {rate: 3000}}})
	assert.Contains(t, out, "| 2.50x | at least 5x (aim: 10x) | **no** |")

	assert.Contains(t, render(weir), "| rate against Bento |  | at least 5x (aim: 10x) | not measured |")
}
