package csv_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/record/csv"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

// outcomes reads a column, and returns for each cell its JSON or its error.
func outcomes(t require.TestingT, typ string, cells []string, options ...option) []string {
	result := formattest.Read(format(t, "v:"+typ, options...), "k;v\nx;"+strings.Join(cells, "\nx;"))
	require.NoError(t, result.Err)
	got := make([]string, len(cells))
	for i, text := range result.Records {
		got[result.Lines[i]-2] = strings.Trim(strings.TrimPrefix(text, `{"k":"x","v":`), `"}`)
	}
	for _, u := range result.Unreadable {
		_, remedy, _ := strings.Cut(u.Err.Error(), "; set ")
		got[u.Line-2] = strings.Fields(remedy + " " + u.Err.Error())[0]
	}
	return got
}

func TestTheColumnSettlesDoubtsInAnyOrder(t *testing.T) {
	for _, c := range []struct{ typ, cells, want string }{
		{"float", "1,234 2,5 1.234 7", "1.234 2.5 1234 7"},
		{"float", "1,234 2.5 1.234 7", "1234 2.5 1.234 7"},
		{"float", "1,234 0.125", "1234 0.125"},
		{"decimal", "1.500 12.000,50", "1500 12000.50"},
		{"int", "1,234 1,234,567", "1234 1234567"},
		{"float", "1.234 71.500", "1.234 71.5"},
		{"float", "1,234 1.234 7", "decimal_separator 1.234 7"},
		{"float", "1,234 1.234 2,5 2.5", "decimal_separator decimal_separator 2.5 2.5"},
		{"int", "1.000 7", "decimal_separator 7"},
		{"date", "03/04/2027 13/04/2027 2027-03-04", "2027-04-03 2027-04-13 2027-03-04"},
		{"timestamp", "03/04/2027T1:00 4/13/2027", "2027-03-04T01:00:00Z 2027-04-13T00:00:00Z"},
		{"date", "03/04/2027 05/05/2027", "date_order 2027-05-05"},
		{"date", "03/04/2027 13/04/2027 04/13/2027", "date_order 2027-04-13 2027-04-13"},
	} {
		rapid.Check(t, func(t *rapid.T) {
			cells, results := strings.Fields(c.cells), strings.Fields(c.want)
			var shuffled, want []string
			for _, i := range rapid.Permutation([]int{0, 1, 2, 3}[:len(cells)]).Draw(t, "order") {
				shuffled, want = append(shuffled, cells[i]), append(want, results[i])
			}
			require.Equal(t, want, outcomes(t, c.typ, shuffled), shuffled)
		})
	}
}

func TestADoubtIsSettledFromFarBelow(t *testing.T) {
	cells := strings.Fields(strings.Repeat("03/04/2027 ", 40_000) + "13/04/2027")
	got := outcomes(t, "date", cells)
	require.Equal(t, "2027-04-03", got[0])
	require.NotContains(t, got, "date_order")
}

func TestALateContradictionFails(t *testing.T) {
	filler := strings.Repeat(strings.Repeat("x", 1000)+";7\n", 9000)
	for _, early := range []string{"x;1.234\n", "x;1,234\nx;2.5\n"} {
		result := formattest.Read(format(t, "v:float"), "k;v\n"+early+filler+"x;2,5\n")
		require.Len(t, result.Unreadable, 1)
		require.ErrorContains(t, result.Unreadable[0].Err, `"2,5" is not a number with a decimal point; set decimal_separator`)
	}
}

func TestDecimalCommasElsewhereCastDoubtOnAPoint(t *testing.T) {
	result := formattest.Read(format(t, "count:float price:float"), "count;price\n1.500;2,50\n")
	require.Empty(t, result.Records)
	require.ErrorContains(t, result.Unreadable[0].Err, `field "count": "1.500" is ambiguous`)
}

func TestARowAloneIsNotMisreadForLackOfItsColumn(t *testing.T) {
	for name, rows := range map[string]string{
		"commas above":             "1;2,5;1\nx;1.234;1\n",
		"commas below":             "x;1.234;1\n1;2,5;1\n",
		"a column at odds":         "1;1.234;1\n1;2,5;1\n1;2.5;1\n",
		"commas in another column": "1;1.234;1\n1;7;2,5\n",
	} {
		f := format(t, "id:int v:float w:float")
		result := formattest.Read(f, "id;v;w\n"+rows)
		require.Len(t, result.Unreadable, 1, name)
		mended := strings.Replace(string(result.Unreadable[0].Source), "x", "1", 1)
		require.Equal(t, "decimal=,\nid;v;w\n1;1.234;1\n", mended, name)

		again := formattest.Read(f, mended)
		require.Empty(t, again.Records, name)
		require.ErrorContains(t, again.Unreadable[0].Err, "set decimal_separator", name)
		require.Equal(t, mended, string(again.Unreadable[0].Source), name)

		told := format(t, "id:int v:float w:float", func(c *csv.Config) { c.DecimalSeparator = "comma" })
		require.Equal(t, []string{`{"id":1,"v":1234,"w":1}`}, formattest.Read(told, mended).Records, name)
	}
}

func TestOnlyARowThatWouldMisleadHasTheCommasLine(t *testing.T) {
	result := formattest.Read(format(t, "v:float"), "k;v\na;1.234\nb;2,5\nc;5.678\n")
	require.Equal(t, []string{`{"k":"a","v":1234}`, `{"k":"b","v":2.5}`, `{"k":"c","v":5678}`}, result.Records)
	require.Equal(t, []string{"decimal=,\nk;v\na;1.234\n", "k;v\nb;2,5\n", "decimal=,\nk;v\nc;5.678\n"}, result.Sources)

	result = formattest.Read(format(t, "v:float"), "k;v\na;1.234\nb;2.5\n")
	require.Equal(t, []string{"k;v\na;1.234\n", "k;v\nb;2.5\n"}, result.Sources)
}

func TestARepeatedLocalTimeFailsItsRow(t *testing.T) {
	got := outcomes(t, "timestamp", []string{"2027-10-31 00:30", "2027-10-31 01:30", "2027-10-31 02:30"},
		func(c *csv.Config) { c.Timezone = "Europe/London" })
	require.Equal(t, []string{"2027-10-31T00:30:00+01:00", "ambiguous_time", "2027-10-31T02:30:00Z"}, got)
}

func readings(rows int) []byte {
	text := []byte("id,ts,device,type,value,unit\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,2027-01-%02dT10:%02d:00Z,device-%d,%s,%.2f,C\n",
			1_000_000+i, 1+i%28, i%60, i*7919%1000, []string{"Temperature", "Humidity", "Pressure"}[i*i%7%3], float64(i*7919%10000)/100)
	}
	return text
}

func BenchmarkRead(b *testing.B) {
	for _, fields := range []string{"", "value:float", "id:int ts:timestamp value:float"} {
		for _, rows := range []int{1, 100_000} {
			b.Run(fmt.Sprint(len(strings.Fields(fields)), " typed, ", rows, " rows"), func(b *testing.B) {
				formattest.BenchmarkRead(b, format(b, fields), readings(rows), rows)
			})
		}
	}
}
