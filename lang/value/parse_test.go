package value_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/value"
)

func respell(s value.Spelling, t value.Type, text string) (string, error) {
	v, err := s.Parse(t, text)
	if err != nil {
		return "", err
	}
	return value.Text(v)
}

func inZone(t *testing.T, name string, rule value.LocalTimeRule) value.Spelling {
	t.Helper()
	zone, err := value.LoadZone(name)
	require.NoError(t, err)
	return value.Spelling{Zone: zone, LocalTime: rule}
}

func TestParseReadsPeoplesSpellings(t *testing.T) {
	type spellings = map[string]string
	for _, c := range []struct {
		spelling value.Spelling
		typ      value.Type
		want     spellings
	}{
		{typ: value.TypeInt, want: spellings{
			" 007 ": "7", "+3": "3", "-0": "0", "12.0": "12", "12,00": "12", "1.2E+3": "1200", "1,234,567": "1234567",
			"1.234.567": "1234567", "1 234": "1234", "12,34,567": "1234567", "0e99": "0",
			"-9223372036854775808": "-9223372036854775808",
		}},
		{typ: value.TypeFloat, want: spellings{
			"71.50": "71.5", "71,5": "71.5", ".5": "0.5", "5.": "5", "1.234": "1.234", "0,123": "0.123", "1234,567": "1234.567",
			"1,234.5": "1234.5", "1.234,5": "1234.5", "1\u00a0234,567": "1234.567", "1'234.5": "1234.5", "1,234E+03": "1234",
			"\u22123.25": "-3.25", "(3.25)": "-3.25", "3.25-": "-3.25",
		}},
		{typ: value.TypeDecimal, want: spellings{"12.340": "12.340", "1.234,50": "1234.50", "9007199254740993": "9007199254740993"}},
		{value.Spelling{Decimal: value.DecimalComma}, value.TypeFloat, spellings{"1,234": "1.234", "1.234": "1234"}},
		{value.Spelling{Decimal: value.DecimalPoint}, value.TypeInt, spellings{"1,234": "1234", "1.000": "1"}},
		{typ: value.TypeBool, want: spellings{"TRUE": "true", "No": "false", "1": "true"}},
		{typ: value.TypeBytes, want: spellings{"aGk=": "aGk="}},
		{typ: value.TypeDate, want: spellings{
			"2027/1/31": "2027-01-31", "31.01.2027": "2027-01-31", "1/31/2027": "2027-01-31", "03/03/2027": "2027-03-03",
			"3 Apr 2027": "2027-04-03", "April 3rd, 2027": "2027-04-03", "03-APR-2027": "2027-04-03", "20270403": "2027-04-03",
			"Sat, 3 Apr 2027": "2027-04-03", "2028-02-29": "2028-02-29", "2024-03-01T00:00:00-05:00": "2024-03-01",
			"1709251200": "2024-03-01",
		}},
		{value.Spelling{DateOrder: value.DayFirst}, value.TypeDate, spellings{
			"03/04/2027": "2027-04-03", "3-Apr-69": "1969-04-03", "3.4.68": "2068-04-03", "2027-03-04": "2027-03-04",
		}},
		{value.Spelling{DateOrder: value.MonthFirst}, value.TypeDate, spellings{"03/04/27": "2027-03-04"}},
		{value.Spelling{DateOrder: value.YearFirst}, value.TypeDate, spellings{"27/03/04": "2027-03-04"}},
		{typ: value.TypeTimestamp, want: spellings{
			"2027-01-31 12:00:00.123456": "2027-01-31T12:00:00.123456Z", "2027-01-31": "2027-01-31T00:00:00Z",
			"2027-01-31T12:00:00+00:00": "2027-01-31T12:00:00Z", "2027-01-31T12:00+0530": "2027-01-31T12:00:00+05:30",
			"2027-01-31 12:00:00,5-05": "2027-01-31T12:00:00.5-05:00", "1/31/2027 12:05 AM": "2027-01-31T00:05:00Z",
			"Jan 31, 2027 at 2:05\u202fpm": "2027-01-31T14:05:00Z", "31/Jan/2027:13:55:36 -0700": "2027-01-31T13:55:36-07:00",
			"Sun, 31 Jan 2027 13:55:36 GMT": "2027-01-31T13:55:36Z", "20270131T135536Z": "2027-01-31T13:55:36Z",
			"20270131135536": "2027-01-31T13:55:36Z", "2027-01-31 13:55:36 +0100 CET": "2027-01-31T13:55:36+01:00",
			"1709251200.25": "2024-03-01T00:00:00.25Z", "1709251200123": "2024-03-01T00:00:00.123Z",
			"1709251200123456": "2024-03-01T00:00:00.123456Z", "1709251200123456789": "2024-03-01T00:00:00.123456789Z",
		}},
		{value.Spelling{Epoch: value.EpochMilliseconds}, value.TypeTimestamp, spellings{"-1500": "1969-12-31T23:59:58.5Z"}},
		{value.Spelling{Epoch: value.SpreadsheetDays}, value.TypeTimestamp, spellings{"45352.75": "2024-03-01T18:00:00Z"}},
		{inZone(t, "America/New_York", 0), value.TypeTimestamp, spellings{
			"2027-07-01 12:00": "2027-07-01T12:00:00-04:00", "2027-11-07 02:00": "2027-11-07T02:00:00-05:00",
			"2027-11-07 00:59": "2027-11-07T00:59:00-04:00", "2027-11-07 01:30Z": "2027-11-07T01:30:00Z",
			"1709251200": "2024-02-29T19:00:00-05:00",
		}},
		{inZone(t, "America/New_York", value.Earlier), value.TypeTimestamp, spellings{
			"2027-11-07 01:30": "2027-11-07T01:30:00-04:00", "2027-03-14 02:30": "2027-03-14T01:30:00-05:00",
		}},
		{inZone(t, "America/New_York", value.Later), value.TypeTimestamp, spellings{
			"2027-11-07 01:30": "2027-11-07T01:30:00-05:00", "2027-03-14 02:30": "2027-03-14T03:30:00-04:00",
		}},
	} {
		for text, want := range c.want {
			got, err := respell(c.spelling, c.typ, text)
			require.NoError(t, err)
			require.Equal(t, want, got, "%s %q", c.typ, text)
		}
	}
}

func TestParseRefusesMisfits(t *testing.T) {
	for typ, texts := range map[value.Type]map[string]string{
		value.TypeInt: {"1.5": "not a whole number", "9223372036854775808": "too large", "1e9999": "too large", "0x10": "not a number"},
		value.TypeFloat: {
			"NaN": "not a number", "-Inf": "not a number", "n/a": "not a number", "": "not a number", "1_000": "not a number",
			"1,2,3": "not a number", "12 34": "not a number", "1.2.3": "not a number", "-": "not a number", "--1": "not a number",
			"12 kg": "not a number", "1e999": "too large", strings.Repeat("1", 20_000): "longer than",
		},
		value.TypeBool:  {"maybe": "not true or false"},
		value.TypeBytes: {"a!": "not Base64"},
		value.TypeDate: {
			"2027-02-29": "not a day", "13/13/2027": "not a day", "2027-00-10": "not a day", "soon": "not a date",
			"2027-01-31 08:00": "has a time of day", "Jan 2027": "not a date",
		},
		value.TypeTimestamp: {
			"2027-01-31 25:00": "no clock shows", "2027-01-31 13:00 PM": "no known spelling", "2027-01-31 12": "no known spelling",
			"2027-01-31 12:00:00.1234567891": "finer than", "2027-01-31 12:00 +25:00": "no known spelling",
		},
	} {
		for text, want := range texts {
			_, err := value.Spelling{}.Parse(typ, text)
			require.ErrorContains(t, err, want, "%s %q", typ, text)
		}
	}
}

func TestParseSaysWhatIsInDoubt(t *testing.T) {
	for _, c := range []struct {
		spelling value.Spelling
		typ      value.Type
		text     string
		want     error
	}{
		{typ: value.TypeFloat, text: "1,234", want: value.ErrDecimalMark},
		{typ: value.TypeInt, text: "1.000", want: value.ErrDecimalMark},
		{value.Spelling{Decimal: value.DecimalPoint}, value.TypeFloat, "1,5", value.ErrDecimalMark},
		{value.Spelling{Decimal: value.DecimalPoint | value.DecimalComma}, value.TypeFloat, "1.234", value.ErrDecimalMark},
		{typ: value.TypeDate, text: "03/04/2027", want: value.ErrDateOrder},
		{typ: value.TypeDate, text: "31/01/27", want: value.ErrDateOrder},
		{value.Spelling{DateOrder: value.MonthFirst}, value.TypeDate, "31/01/2027", value.ErrDateOrder},
		{typ: value.TypeDate, text: "45352", want: value.ErrEpochUnit},
		{typ: value.TypeTimestamp, text: "202701311430", want: value.ErrEpochUnit},
		{typ: value.TypeTimestamp, text: "2027-01-31 12:00 IST", want: value.ErrZone},
		{inZone(t, "Europe/London", 0), value.TypeTimestamp, "2027-10-31 01:30", value.ErrLocalTime},
		{inZone(t, "Europe/London", 0), value.TypeTimestamp, "2027-03-28 01:30", value.ErrLocalTime},
	} {
		_, err := c.spelling.Parse(c.typ, c.text)
		require.ErrorIs(t, err, c.want, c.text)
		require.ErrorContains(t, err, c.text)
	}
}

func TestLoadZoneRefusesTheHostsZone(t *testing.T) {
	_, err := value.LoadZone("Local")
	require.ErrorContains(t, err, "not a time zone")
}

func TestLocalTimesReadBack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom([]string{"Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"}).Draw(r, "zone")
		earlier, later := inZone(t, name, value.Earlier), inZone(t, name, value.Later)
		_, change := time.Unix(rapid.Int64Range(0, 1.5e9).Draw(r, "near"), 0).In(earlier.Zone).ZoneBounds()
		want := change.Add(time.Duration(rapid.IntRange(-7200, 7200).Draw(r, "seconds")) * time.Second)
		first, err := earlier.Parse(value.TypeTimestamp, want.Format(time.DateTime))
		require.NoError(r, err)
		second, err := later.Parse(value.TypeTimestamp, want.Format(time.DateTime))
		require.NoError(r, err)
		require.True(r, want.Equal(first.(time.Time)) || want.Equal(second.(time.Time)), "%v is neither %v nor %v", want, first, second)
	})
}

// checkParse holds the fast path against the parser, and the parser against its own output.
func checkParse(t require.TestingT, text string) {
	point := value.Spelling{Decimal: value.DecimalPoint}
	for typ := value.TypeString; typ <= value.TypeBytes; typ++ {
		canonical, err := respell(point, typ, text)
		if n := value.CanonicalPrefix(typ, text); n > 0 {
			require.NoError(t, err)
			require.Equal(t, canonical, text[:n], "%s %q", typ, text)
		}
		if err == nil {
			again, err := respell(point, typ, canonical)
			require.NoError(t, err)
			require.Equal(t, canonical, again)
		}
	}
}

func TestCanonicalPrefixAgreesWithParse(t *testing.T) {
	texts := rapid.OneOf(
		rapid.StringMatching(`-?[0-9]{1,20}(\.0{0,7}[0-9]{0,9}0{0,2})?`),
		rapid.StringMatching(`[0-9]{4}-[01][0-9]-[0-3][0-9](T[0-2][0-9]:[0-6]0:[0-6]0(\.[0-9]{0,10})?(Z|[+-][0-2][04]:[036]0))?`),
	)
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(texts, 20, 20).Draw(t, "texts") {
			checkParse(t, text)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"71.50", "(1,234.5)", "1e3", "2027-01-31T12:00:00.5+05:30", "Sun, 31 Jan 2027 1:55 PM GMT", "1709251200.25"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkParse(t, text) })
}
