package jolt_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/processors/internal/steptest"
	"github.com/weir/weir/runtime/processors/jolt"
)

type with = steptest.With

const modify = "modify-overwrite-beta"

func TestMain(m *testing.M) { steptest.Main(m) }

func TestOperations(t *testing.T) {
	for _, c := range [][4]string{
		{"shift", `{"*": "&"}`, `{"z": 12.340, "a": {"y": 9007199254740993, "b": 1e2}}`, `{"z":12.340,"a":{"y":9007199254740993,"b":1e2}}`},
		{"shift", `{"b|a": "all", "c": ["all", "c[]"]}`, `{"a": 1, "b": 2, "c": 3}`, `{"all":[2,1,3],"c":[3]}`},
		{"shift", `{"x-*-*": "&(0,2).&(0,1)", "*": {"$": "keys[#2]"}}`, `{"x-a-b-c": 1, "k": 2}`, `{"b-c":{"a":1},"keys":[null,"k"]}`},
		{"shift", `{"*": {"@v": "@(1,k)"}}`, `[{"k": 9007199254740993, "v": 1}, {"k": true, "v": 2}, {"v": 3}]`, `{"9007199254740993":1,"true":2}`},
		{"shift", `{"on": {"true": {"#yes": "on", "@(2,id)": "id"}}}`, `{"on": true, "id": 7}`, `{"on":"yes","id":7}`},
		{"shift", `{"\\@id": "a\\.b.\\&"}`, `{"@id": 1}`, `{"a.b":{"&":1}}`},
		{"shift", `{"@": ["a", "a.b"]}`, `{"k": 1}`, `{"a":{"k":1,"b":{"k":1}}}`},
		{"shift", `{"*": "@k[]"}`, `[{"k": "a"}]`, `{"a":[{"k":"a"}]}`},
		{"shift", `{"absent": "a"}`, `{}`, `null`},
		{"default", `{"a": 1, "l[]": {"1": {"k": []}}, "*": {"n": 2}, "x|y": 3}`, `{"y": null, "o": {}}`, `{"y":3,"o":{"n":2},"a":1,"l":[null,{"k":[]}]}`},
		{"remove", `{"tmp*": "", "l": {"0": "", "*": {"a|b": ""}}}`, `{"tmp1": 1, "tmp": 2, "l": [{}, {"a": 1, "c": 2}]}`, `{"tmp":2,"l":[{"c":2}]}`},
		{"cardinality", `{"a": "ONE", "b": {"@": "MANY", "*": {"c": "MANY"}}}`, `{"a": [1, 2], "b": {"c": null}}`, `{"a":1,"b":[{"c":[]}]}`},
		{"sort", ``, `{"b": [{"d": 1, "c": 2}], "~z": 1, "a": 2}`, `{"~z":1,"a":2,"b":[{"c":2,"d":1}]}`},
		{"modify-default-beta", `{"a": 1, "b": 1, "c?": 1, "+d": "^user"}`, `{"a": null, "b": 0, "d": 0}`, `{"a":1,"b":0,"d":"ada"}`},
		{"modify-define-beta", `{"a": 1, "l": {"[1]": 1, "[0]": 1}}`, `{"a": null, "l": [null]}`, `{"a":null,"l":[null,1]}`},
		{modify, `{"*": {"n": ["=toInteger", 0]}}`, `[{"n": "7"}, {"n": "x"}, {}]`, `[{"n":7},{"n":0},{"n":0}]`},
		{modify, `{"a": {"*": "=squashNulls(@(2,a))"}}`, `{"a": [1, null, null]}`, `{"a":[[1]]}`},
		{"chain", "[ // copy\n" + `{"operation": "shift", "spec": {"o": ["a", "b//"]}}, /* change one */ {"operation": "remove", "spec": {"a": {"k": ""}}}]`,
			`{"o": {"k": 1}}`, `{"a":{},"b//":{"k":1}}`},
		{"sort", ``, "\ufeff{\"b\": 1, \"a\": 2}\r\n[]\r\n", "{\"a\":2,\"b\":1}\n[]\n"},
	} {
		step := steptest.New(t, jolt.Definition(), with{"operation": c[0], "spec": c[1], "context": "attr"})
		require.Equal(t, c[3], step.One(c[2], "user", "ada").Text, c[1])
	}
}

func TestFunctions(t *testing.T) {
	const in = `{"s":" Héllo ","l":[3,"1.5",null,3],"o":[{"a":1.0,"b":2},{"b":2,"a":1.00}],"x":"kept"}`
	for call, want := range map[string]string{
		`toUpper(@(1,s))`: `" HÉLLO "`, `trim(@(1,s))`: `"Héllo"`, `size(@(1,s))`: `7`, `substring(@(1,s),1,3)`: `"Hé"`, `substring('ab',1,3)`: `"kept"`,
		`concat('a, (',@(1,no),1.50)`: `"a, (1.5"`, `join('-',@(1,l))`: `"3-1.5-3"`, `split(',',',a,,b,,')`: `["","a","","b"]`, `leftPad('é',3,'0')`: `"00é"`,
		`max(@(1,l))`: `3`, `min(@(1,l))`: `1.5`, `max(9007199254740992,9007199254740993)`: `9007199254740993`, `avg(@(1,l))`: `2.5`, `abs(-2,'x')`: `[2,"x"]`,
		`intSum(@(1,l))`: `7`, `doubleSum(1,2)`: `3.0`, `intSubtract(1,3)`: `-2`, `doubleSubtract(1,3)`: `"kept"`, `divide(1,0)`: `"kept"`,
		`divideAndRound(2,-1,8)`: `-0.13`, `toDouble('12345678')`: `1.2345678E7`, `toDouble('NaN')`: `"kept"`, `toLong('9007199254740993')`: `9007199254740993`,
		`toBoolean('TRUE')`: `true`, `toString(@(1,o[0]))`: `"{a=1.0, b=2}"`, `sort(10,9,-1)`: `[-1,9,10]`, `sort(@(1,l))`: `"kept"`,
		`elementAt(1,@(1,l))`: `"1.5"`, `lastElement(@(1,l))`: `3`, `toList`: `["kept"]`, `squashDuplicates(@(1,o))`: `[{"a":1.0,"b":2}]`,
	} {
		step := steptest.New(t, jolt.Definition(), with{"operation": modify, "spec": fmt.Sprintf(`{"x": "=%s"}`, call)})
		require.Equal(t, strings.Replace(in, `"kept"`, want, 1), step.One(in).Text, call)
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"chain", `{"a": "b"}`, "set operation"},
		{"chain", "[\n{]", "line 2"},
		{"chain", `[{"operation": "sort"}, {"operation": "com.example.Custom"}]`, "operation 2"},
		{"shift", ``, "must be an object"},
		{"shift", `{"a": {"b": "&4"}}`, `"a": "b": &4 looks further up`},
		{"shift", `{"a*": "&(0,2)"}`, "does not have"},
		{"shift", `{"a": {}}`, "empty"},
		{"shift", `{"a|a": "b"}`, "twice"},
		{"shift", `{"a": "b.*"}`, "not a path"},
		{"shift", `{"a": "b[x]"}`, "not an index"},
		{"shift", `{"a": "b[1"}`, "not a path"},
		{"shift", `{"a@b": "c"}`, "not a reference"},
		{"shift", `{"a": 1}`, "must be a path"},
		{"default", `{"a[]": {"b": 1}}`, "index"},
		{"remove", `{"a": true}`, `must be ""`},
		{"cardinality", `{"a": ["ONE"]}`, "MANY"},
		{modify, `{"a": "=toUper"}`, `did you mean "toUpper"`},
		{modify, `{"a": "=split('(?=a)',@0)"}`, "regular expression"},
		{modify, `{"a": "=size(=trim(@0))"}`, "cannot be an argument"},
		{modify, `{"a": 1, "[0]": 1}`, "side by side"},
	} {
		steptest.Refused(t, jolt.Definition(), with{"operation": c[0], "spec": c[1]}, c[2])
	}
}

func TestRunsThatFail(t *testing.T) {
	for _, c := range [][4]string{
		{"shift", `{"*": "[&]"}`, `{"2000000000": 1}`, "four times max_size"},
		{"shift", `{"l": {"*": {"@2": "[]"}}}`, `{"l": [` + strings.Repeat("1,", 400) + `1]}`, "four times max_size"},
		{"default", `{"a": 1}`, `[]`, "is an array"},
		{modify, `{"a": "=longSum"}`, `{"a": [9223372036854775807, 1]}`, "64 bits"},
		{modify, `{"a": "=toInteger"}`, `{"a": 1e30}`, "64 bits"},
		{modify, `{"a": "=doubleSum"}`, `{"a": [1e308, 1e308]}`, "too large"},
		{"sort", ``, `{"a": `, "cut short"},
	} {
		steptest.New(t, jolt.Definition(), with{"operation": c[0], "spec": c[1], "max_size": "1kB"}).Fails(c[2], c[3])
	}
}

func anyTree(depth int, keys, texts []string) *rapid.Generator[any] {
	leaf := rapid.OneOf(rapid.SampledFrom(texts).AsAny(), rapid.SampledFrom(texts).AsAny(), rapid.SampledFrom([]any{nil, true, 1, 2.5}))
	if depth == 0 {
		return leaf
	}
	child := anyTree(depth-1, keys, texts)
	return rapid.OneOf(rapid.SampledFrom(texts).AsAny(), rapid.MapOfN(rapid.SampledFrom(keys), child, 1, 3).AsAny(), leaf, rapid.SliceOfN(child, 0, 3).AsAny())
}

func TestSpecThatValidatesGivesJSONOrAnError(t *testing.T) {
	plain := []string{"a", "b", "0", "*", "a*", "*b*", "a|b"}
	vocabularies := [][3][]string{
		{{"shift"}, append(plain, "@", "$", "#x", "&", "@(1,a)", "@a", "$1"), {"", "&", "a.&1", "[]", "a[#2]", "[&]", "@(1,a)", "&(0,1)", "a[@b].c"}},
		{{"default"}, {"a", "*", "a|b", "1", "a[]", "*[]"}, {"x"}},
		{{"remove"}, plain, {""}},
		{{"cardinality"}, append(plain, "@"), {"ONE", "MANY"}},
		{{modify, "modify-define-beta"}, append(plain, "[1]", "~a?"), {"@(1)", "@2", "=size", "=max", "=sort", "=join(@0,@1)", "=split(@0,@1)",
			"=recursivelySquashNulls(@1)", "=squashDuplicates", "=elementAt", "=leftPad", "=intSubtract", "=divideAndRound", "^a"}},
	}
	for _, words := range vocabularies {
		ran := 0
		rapid.Check(t, func(r *rapid.T) {
			spec, _ := json.Marshal(rapid.MapOfN(rapid.SampledFrom(words[1]), anyTree(2, words[1], words[2]), 1, 2).Draw(r, "spec"))
			step, err := steptest.Build(t, jolt.Definition(), with{"operation": rapid.SampledFrom(words[0]).Draw(r, "operation"), "spec": string(spec)})
			for i := 0; err == nil && i < 5; i++ {
				input, _ := json.Marshal(anyTree(3, []string{"a", "b", "ab", "abc", "0"}, []string{"a", "1", ""}).Draw(r, "input"))
				if outputs, err := step.Run(string(input)); err == nil {
					ran++
					require.True(r, json.Valid([]byte(outputs[0].Text)), outputs[0].Text)
				}
			}
		})
		require.NotZero(t, ran, words[0])
	}
}

var orders = steptest.Repeated(`{"page":1,"orders":[`, `{"id":#,"customer":{"name":"customer #","city":"Leeds"},"status":"open","total":12.50}`, ",", "]}")

func BenchmarkJolt(b *testing.B) {
	for name, c := range map[string][2]string{
		"shift":  {"shift", `{"orders": {"*": {"id": "[&1].id", "customer": {"name": "[&2].name"}, "total": "[&1].sum"}}}`},
		"byKey":  {"shift", `{"orders": {"*": "@(0,id)"}}`},
		"modify": {modify, `{"orders": {"*": {"status": "=toUpper", "page": "@(3,page)", "words": "=split(' ',@(1,customer.name))"}}}`},
		"sort":   {"sort", ``},
	} {
		b.Run(name, func(b *testing.B) {
			steptest.Bench(b, jolt.Definition(), with{"operation": c[0], "spec": c[1]}, orders)
		})
	}
}
