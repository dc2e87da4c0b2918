package script_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/flowrun"
)

func script(code string, settings ...string) flowrun.Flow {
	return flowrun.Flow{Type: "script", Settings: `code = file("s.star")` + "\n" + strings.Join(settings, "\n"), Files: map[string]string{"s.star": code}}
}

func perRecord(body string, settings ...string) flowrun.Flow {
	return script("def transform_record(r, attributes):\n    "+body, append(settings, `reader = "jsonl"`)...)
}

func TestFlowFiles(t *testing.T) {
	result := script(`
def transform(f):
    if f.attributes.pop("skip", None):
        return "skipped"
    f.attributes.update(size = f.size, site = parameters["site"], gone = None)
    f.text = re.sub("(\\d+)", "<$1>", f.text.upper())
`, `routes = ["skipped"]`, `parameters = { site = "Oslo" }`).Run(t,
		flowrun.File{Text: "é 12", Attrs: map[string]string{"gone": "x", "kept": "y"}},
		flowrun.File{Text: "\xff", Attrs: map[string]string{"skip": "1"}}, flowrun.File{Text: "\xff"})
	assert.Equal(t, []flowrun.File{{Text: "É <12>", Attrs: map[string]string{"kept": "y", "site": "Oslo", "size": "5"}}}, result.Files["success"])
	assert.Equal(t, []flowrun.File{{Text: "\xff", Attrs: map[string]string{}}}, result.Files["skipped"])
	assert.Contains(t, result.Errors(), "line 6: the content is not UTF-8")
}

func TestRecords(t *testing.T) {
	const in = `{"n":1,"p":12.50,"big":123456789012345678901,"fine":0.12345678901234567890,"o":{"p":1.10}}`
	for body, want := range map[string]string{
		`r["n"] += 1; r["o"]["q"] = r["p"] > 10`:                                                     `{"n":2,"p":12.50,"big":123456789012345678901,"fine":0.12345678901234567890,"o":{"p":1.10,"q":true}}`,
		`return {"a": r["big"] + 1, "b": r["fine"] * 2}`:                                             `{"a":123456789012345678902,"b":0.24691357802469135780}`,
		`return [{"a": decimal("0.1") + 0.2}, {}]`:                                                   `{"a":0.3}` + "\n{}",
		`return "success", {"d": date("31 Jan 2027") + time.hour * 24, "t": time.from_timestamp(0)}`: `{"d":"2027-02-01","t":"1970-01-01T00:00:00Z"}`,
		`return []`:                 ``,
		`return [{"a": 1}, 2]`:      `a record is a dict, not a int`,
		`return "nowhere"`:          `the function returned "nowhere", which routes does not list`,
		`fail("no good")`:           `line 2: fail: no good`,
		`r["o"]["self"] = r`:        `field "o": the value is too large or too deep, or holds itself`,
		`r["n"] = float("inf")`:     `field "n": the result is not a finite number`,
		`attributes["a"] = "b"`:     `line 2: cannot insert into frozen hash table`,
		`transform_record(r, None)`: `line 2: function transform_record called recursively`,
	} {
		result := perRecord(body).Run(t, flowrun.Texts(in)...)
		assert.Equal(t, want, strings.TrimSpace(result.Text("success")+result.Errors()), body)
	}
}

func TestAFailingRecordLeavesItsNeighbours(t *testing.T) {
	result := perRecord(`r["day"] = r["text"]; return "big" if 10 // r["n"] < 3 else None`, `routes = ["big"]`, `fields = { day = "date" }`).
		Run(t, flowrun.Texts(`{"n":1,"text":"1 Feb 2027"}`+"\n"+`{"n":0,"text":""}`+"\n"+`{"n":5,"text":null}`, "")...)
	assert.Equal(t, []string{`{"n":1,"text":"1 Feb 2027","day":"2027-02-01"}` + "\n", ""}, result.Texts("success"))
	assert.Equal(t, `{"n":5,"text":null,"day":null}`+"\n", result.Text("big"))
	require.Len(t, result.Files["failure"], 1)
	assert.Equal(t, "2", result.Files["failure"][0].Attrs["error.line"])
}

func TestLimitsHoldForEachCall(t *testing.T) {
	const code = "def transform(f):\n    while f.text == 'loop':\n        pass\n"
	for setting, words := range map[string]string{
		`max_steps = 1000`: "more than max_steps", `max_size = "3B"`: "more than max_size",
		"max_steps = 1000000000000\ntimeout = \"50ms\"": "timeout of 50ms",
	} {
		result := script(code, setting).Run(t, flowrun.Texts("a", "loop", "b")...)
		assert.Equal(t, []string{"a", "b"}, result.Texts("success"))
		assert.Contains(t, result.Errors(), words)
	}
	assert.Contains(t, script("seen = []\ndef transform(f):\n    seen.append(1)").Run(t, flowrun.File{}).Errors(), "frozen")
}

func TestAScriptStopsBeforeItFillsTheMemory(t *testing.T) {
	const code = "def transform(f):\n    kept = []\n    for _ in range(1000000):\n        kept.append('x' * 2000)\n"
	assert.Contains(t, script(code, `max_size = "1kB"`, `timeout = "10m"`).Run(t, flowrun.File{}).Errors(), "memory grew")
}

func TestFaultyCodeFailsValidation(t *testing.T) {
	for code, words := range map[string]string{
		"def transform(f):\n    x = = 1":        "line 2: got '='",
		"def transform(f):\n\n    open('file')": "line 3: undefined: open",
		"import os":                             "line 1",
		"load('other.star', 'x')":               "no other files",
		"def change(f): pass":                   "must define",
		"def transform_record(r): pass":         "needs records",
		"while True: pass":                      "max_steps",
	} {
		assert.ErrorContains(t, script(code, "max_steps = 1000").Validate(t), words, code)
	}
}

func TestWhatAScriptLeavesAloneStaysAsItIs(t *testing.T) {
	number := rapid.StringMatching(`-?[1-9][0-9]{0,22}(\.[0-9]{1,22})?`)
	var in string
	for seed := range 500 {
		n := rapid.SliceOfN(number, 4, 4).Example(seed)
		in += fmt.Sprintf(`{"a":%s,"b":[%s,{"c":%s,"d":%s}],"e":"é"}`+"\n", n[0], n[1], n[2], n[3])
	}
	assert.Equal(t, in, perRecord(`return dict(r)`).Run(t, flowrun.Texts(in)...).Text("success"))
}

func BenchmarkRecords(b *testing.B) {
	perRecord(`r["gross"] = r["price"] * 1.19`).Bench(b, 2000, 100_000)
}
func BenchmarkContent(b *testing.B) {
	script("def transform(f):\n    f.text = f.text.upper()").Bench(b, 2000, 100_000)
}
