package expression

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
)

// csvScope has the declared fields of a CSV reader, whose other columns are text.
func csvScope(closed bool) Scope {
	scope := testScope()
	scope.Record = &value.Schema{Closed: closed, Declared: true, Rest: value.TypeString, Fields: []value.Field{
		{Name: "type", Type: value.TypeString}, {Name: "value", Type: value.TypeFloat}, {Name: "status", Type: value.TypeInt},
		{Name: "price", Type: value.TypeDecimal}, {Name: "ts", Type: value.TypeTimestamp}, {Name: "day", Type: value.TypeDate},
	}}
	return scope
}

func TestCompileRefuses(t *testing.T) {
	for _, c := range []struct{ source, span, detail string }{
		{`record.type > 5`, `record.type > 5`, `cannot compare text with an int. Write number(record.type), or declare the field's type`},
		{`1.5 + record.type`, `1.5 + record.type`, `cannot add a decimal and text. Write number(record.type)`},
		{`attr.n == 70`, `attr.n == 70`, `Attributes are text; write number(attr.n).`},
		{`attr.n in [1, 2]`, `attr.n in [1, 2`, `Attributes are text`},
		{`(attr.n ?? 0) > 5`, `attr.n ?? 0) > 5`, `cannot compare text with an int`},
		{`attr.a * attr.b`, `attr.a * attr.b`, `write number(attr.a)`},
		{`number(attr.n) == '70'`, `number(attr.n) == '70'`, `Write the number without quotes.`},
		{`'n=' + record.value`, `'n=' + record.value`, `Write string(record.value).`},
		{`record.ts > '2027-01-01'`, `record.ts > '2027-01-01'`, `Write timestamp("2027-01-01").`},
		{`record.ts > record.day`, `record.ts > record.day`, `Write timestamp(record.day).`},
		{`record.day + 1`, `record.day + 1`, `Write a duration`},
		{`'a' in attr.x`, `'a' in attr.x`, `write attr.x contains "a"`},
		{`attr.flag && true`, `attr.flag`, `write bool(attr.flag)`},
		{`attr.mime.type`, `attr.mime.type`, `write attr['mime.type']`},
		{`'é€' + string(record.valeu)`, `record.valeu`, `no field "valeu". Did you mean "value"?`},
		{`param.levle`, `param.levle`, `Did you mean "level"?`},
		{`local.site`, `local.site`, `Did you mean "sites"?`},
		{`flowfile.sise`, `flowfile.sise`, `Did you mean "size"?`},
		{`each.key`, `each`, `only in a block that has for_each`},
		{`records.x`, `records`, `Did you mean "record"?`},
		{`record.type == Temperature`, `Temperature`, `text needs quotes: 'Temperature'`},
		{`record.type == null`, `null`, `Write nil.`},
		{`param.token`, `param.token`, `param.token is sensitive`},
		{`param['to' + 'ken']`, `param['to' + 'ken'`, `param.token is sensitive`},
		{`param[attr.x]`, `param`, `param.token is sensitive`},
		{`to_json(param)`, `param`, `param.token is sensitive`},
		{`$env`, `$env`, `Nothing is named "$env"`},
		{`let $env = attr.x; 1`, `$env`, `cannot be named $env`},
		{`let record = 1; record`, `record`, `cannot be named record`},
		{`record.ts.Unix()`, `Unix`, `Values have no methods`},
		{`uper(attr.x)`, `uper`, `Did you mean "upper"?`},
		{`::toJSON(1)`, `toJSON`, `Did you mean "to_json"?`},
		{`sortBy([1], #)`, `sortBy`, `Did you mean "sort_by"?`},
		{`length(attr.x)`, `length`, `Did you mean "len"?`},
		{`upper()`, `upper`, `upper(text: string): string, and this call gives it 0`},
		{`now(1)`, `now`, `gives it 1`},
		{`upper(record.value)`, `record.value`, `record.value is a float, but text is needed`},
		{`filter([1], #index)`, `#`, `is an int, but a bool is needed`},
		{`map([1], #acc)`, `#`, `no #acc here`},
		{`attr.x matches '('`, `'('`, `missing closing )`},
		{`in_zone(now(), 'Mars/Olympus')`, `'Mars/Olympus'`, `is not a time zone`},
		{`in_zone(now(), 'Local')`, `'Local'`, `is not a time zone`},
		{`format_time(now(), 'yyyy-MM-dd')`, `'yyyy-MM-dd'`, `has no directive`},
		{`format_time(now(), '%Y%Q')`, `'%Y%Q'`, `%Q is not a directive`},
		{`format_time(now(), '%S.%3f')`, `'%S.%3f'`, `%L is milliseconds`},
		{`parse_timestamp(attr.x, '%F %Z')`, `'%F %Z'`, `abbreviation cannot be read`},
		{`parse_date(attr.x, '%b %d')`, `'%b %d'`, `has no year`},
		{`round(record.price, 2, 'bankers')`, `'bankers'`, `'half_even'`},
		{`record.value + 1 / param.zero`, `1 / param.zero`, `division by zero`},
		{`map([0], 1 / #)`, `map([0], 1 / #`, `division by zero`},
		{`{a: 1, 'a': 2}`, `'a'`, `already has the key "a"`},
		{`1 + 99999999999999999999 + 2`, `99999999999999999999`, `Write decimal('99999999999999999999')`},
		{`1e999999`, `1e999999`, `out of range`},
		{`1e-999999`, `1e-999999`, `out of range`},
		{`attr.x = 'a'`, `=`, `Compare with ==.`},
		{`{{ attr.x }}`, `{`, `needs no {{ }}`},
		{`attr.x matches '\d'`, `d`, `backticks`},
		{`attr.x ?: 'a'`, `'a'`, `Write ??`},
		{`1 +`, `+`, `ends too early`},
		{`1; 2`, `1; 2`, `write one expression`},
		{` `, ` `, `Write an expression`},
	} {
		t.Run(c.source, func(t *testing.T) {
			e, problems := Compile(c.source, csvScope(true), value.Any)
			require.Nil(t, e)
			require.Len(t, problems, 1)
			assert.Equal(t, c.span, c.source[problems[0].Start:problems[0].End])
			assert.Contains(t, problems[0].Detail, c.detail)
		})
	}
}

func TestCompileReportsEveryProblem(t *testing.T) {
	_, problems := Compile(`uper(record.tpye) == 'A' && attr.n > 5 || param.x`, csvScope(true), value.TypeBool)
	var summaries []string
	for _, p := range problems {
		summaries = append(summaries, p.Summary)
	}
	require.Equal(t, []string{"Unknown function", "Unknown field", "Mismatched types", "Unknown name"}, summaries)
}

func TestUndeclaredFieldIsAWarningAndHasTheTypeOfTheRest(t *testing.T) {
	e, problems := Compile(`record.valeu`, csvScope(false), value.Any)
	require.Equal(t, value.TypeString, e.Type())
	require.Len(t, problems, 1)
	require.True(t, problems[0].Warning)
	require.Contains(t, problems[0].Detail, `Did you mean "value"?`)
}

func TestManyWarningsHideNoError(t *testing.T) {
	source := "[" + strings.Repeat("record.other, ", 2*maxProblems) + "attr.n > 1]"
	e, problems := Compile(source, csvScope(false), value.Any)
	require.Nil(t, e)
	require.True(t, hasError(problems))
}

func TestScopeHidesWhatIsNotThere(t *testing.T) {
	for _, source := range []string{`record.x`, `record`, `attr.x`, `attr`, `flowfile.id`} {
		_, problems := Compile(source, Scope{NoFlowFile: true}, value.Any)
		require.Len(t, problems, 1, source)
		require.Equal(t, "Name not available", problems[0].Summary)
	}
}

func TestWantedType(t *testing.T) {
	_, problems := Compile(`record.value + 1`, csvScope(true), value.TypeBool)
	require.Equal(t, "record.value + 1 is a float, but a bool is needed.", problems[0].Detail)

	e, problems := Compile(`record.status`, testScope(), value.TypeString)
	require.Empty(t, problems)
	_, err := e.Eval(testEnv())
	require.EqualError(t, err, "record.status is the number 503, not text")
}

func TestTypeIsThatOfTheResult(t *testing.T) {
	for source, want := range map[string]value.Type{
		`record.value * 1.8 + 32`:                  value.TypeFloat,
		`record.price * 1.8`:                       value.TypeDecimal,
		`record.status * 2`:                        value.TypeInt,
		`record.status / 2`:                        value.TypeDecimal,
		`record.status > 600 ? record.value : 0`:   value.TypeFloat,
		`record.status > 600 ? 1.5 : 1`:            value.TypeDecimal,
		`record.status > 600 ? nil : record.price`: value.TypeDecimal,
		`record.status > 600 ? 'high' : 1`:         value.Any,
		`round(record.value, 1)`:                   value.TypeFloat,
		`number(attr.count)`:                       value.Any,
		`number(attr.count) * 1.5`:                 value.Any,
		`record.ts - now()`:                        value.TypeDuration,
		`record.day + duration('1d')`:              value.TypeDate,
		`attr.absent ?? 'x'`:                       value.TypeString,
		`len(record.type)`:                         value.TypeInt,
	} {
		e := compiled(t, source, csvScope(true))
		assert.Equal(t, want, e.Type(), source)
		result, err := e.Eval(testEnv())
		require.NoError(t, err)
		assert.Contains(t, []value.Type{value.Any, value.TypeOf(result)}, want, source)
	}
}

func TestWhatAnExpressionReads(t *testing.T) {
	e := compiled(t, `false && param.zero > param.level + param.zero || attr.x in local`, testScope())
	require.Equal(t, []string{"local.sites", "param.level", "param.zero"}, e.ConstantsRead())

	for source, want := range map[string]bool{
		`flowfile.id`: false, `attr.size`: false,
		`flowfile.size`: true, `flowfile['si' + 'ze']`: true, `flowfile[attr.x]`: true, `let f = flowfile; f.size`: true,
	} {
		assert.Equal(t, want, compiled(t, source, testScope()).ReadsSize(), source)
	}
	for source, want := range map[string]bool{
		`upper('a') + string(sum(map(1..param.level, # * 2)))`: true,
		`now()`: false, `uuid()`: false, `hostname()`: false, `random(9)`: false, `map([1], uuid())`: false,
	} {
		_, constant := compiled(t, source, testScope()).Constant()
		assert.Equal(t, want, constant, source)
	}
}
