package expression

import (
	"iter"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
)

type attributes map[string]string

func (a attributes) Attribute(name string) (string, bool) {
	text, ok := a[name]
	return text, ok
}
func (a attributes) Attributes() iter.Seq2[string, string] { return maps.All(a) }
func (attributes) Identifier() string                      { return "f-1" }
func (attributes) Size() int64                             { return 42 }
func (attributes) CreatedAt() time.Time                    { return testTime.Add(-time.Hour) }

// testTime is on a clock that no result may show.
var testTime = time.Date(2027, time.March, 1, 21, 30, 0, 123456789, time.FixedZone("host", -5*3600))

func objectOf(json string) *value.Object {
	v, err := value.ParseJSON(json)
	if err != nil {
		panic(err)
	}
	return v.(*value.Object)
}

func testScope() Scope {
	return Scope{
		Record: &value.Schema{},
		Hidden: []string{"param.token"},
		Constants: map[string]*value.Object{
			"param": objectOf(`{"level": 70, "zero": 0, "unset": null, "column": "type", "kinds": ["a", "b"]}`),
			"local": objectOf(`{"sites": {"b": "Berlin", "a": "Austin"}}`),
		},
	}
}

func testEnv() *Env {
	record := objectOf(`{"type": "Temperature", "status": 503, "code": "200", "amount": "n/a", "price": 12.340,
		"id": 9007199254740993, "max": 9223372036854775807, "none": null, "ok": true, "first name": "Zoë",
		"user": {"name": "ann", "address": {"zip": "01234"}}, "items": [{"n": 2, "price": 0.10}, {"n": 1, "price": 0.20}]}`)
	record.Add("value", 71.5)
	record.Add("tenth", 0.1)
	record.Add("ts", testTime)
	record.Add("day", value.DateOf(testTime))
	return &Env{
		FlowFile: attributes{"source": "plant-1", "device": "d7", "count": "12", "mime.type": "text/csv", "empty": ""},
		Record:   RecordOf(record),
		Now:      func() time.Time { return testTime },
	}
}

func compiled(t require.TestingT, source string, scope Scope) *Expr {
	e, problems := Compile(source, scope, value.Any)
	require.Empty(t, problems, source)
	return e
}

// requireResults holds each expression to its result as JSON and to its static type.
// All share one Env, as they do in a processor.
func requireResults(t *testing.T, cases [][2]string) {
	t.Helper()
	env := testEnv()
	for _, c := range cases {
		t.Run(c[0], func(t *testing.T) {
			e := compiled(t, c[0], testScope())
			result, err := e.Eval(env)
			require.NoError(t, err)
			text, err := value.AppendJSON(nil, result)
			require.NoError(t, err)
			require.Equal(t, c[1], string(text))
			if result != nil && e.Type() != value.Any {
				require.Equal(t, e.Type(), value.TypeOf(result))
			}
		})
	}
}
