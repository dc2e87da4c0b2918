package expression

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
)

func TestOversizedExpressionsAreRefused(t *testing.T) {
	for name, source := range map[string]string{
		"text":         "'" + strings.Repeat("x", maxSourceBytes) + "'",
		"nodes":        strings.Repeat("1+", maxNodes) + "1",
		"nesting":      strings.Repeat("(", 20_000) + "1" + strings.Repeat(")", 20_000),
		"shared nodes": "1; " + strings.Repeat("0 < (", 60) + "1" + strings.Repeat(") < 2", 60),
	} {
		_, problems := Compile(source, testScope(), value.Any)
		require.Len(t, problems, 1, name)
		require.Equal(t, "Expression too large", problems[0].Summary, name)
	}
}

func TestCostlyEvaluationsStop(t *testing.T) {
	const large = `repeat(attr.device, 100000)`
	env := testEnv()
	for _, source := range []string{
		`repeat(attr.device, record.max)`,
		`pad_left(attr.device, record.max)`,
		`-record.max..record.max`,
		`1..record.id`,
		`replace(` + large + `, 'd', ` + large + `)`,
		`join(1..100000, ` + large + `)`,
		`regex_replace(` + large + `, '.+', repeat('$0', 10000))`,
		`reduce(1..100, [#acc, #acc], ` + large + `)`,
		`reduce(1..100, #acc + #acc, attr.device)`,
		`let a = ` + large + `; count(1..10000, count(1..10000, a == a) > 0)`,
		`let a = ` + large + `; ` + strings.Repeat(`let a = {x: a, y: a}; `, 60) + `a`,
	} {
		_, err := compiled(t, source, testScope()).Eval(env)
		require.ErrorIs(t, err, errTooCostly, source)
	}
	for range 3 {
		result, err := compiled(t, `len(repeat(attr.device, 50000000))`, testScope()).Eval(env)
		require.NoError(t, err, "each evaluation starts afresh")
		require.Equal(t, 100_000_000, result)
	}
}

func TestFoldingHasTheSameLimit(t *testing.T) {
	for _, step := range []string{`let a = a + a; `, `let a = [a, a]; `} {
		e, problems := Compile(`let a = repeat('x', 100000); `+strings.Repeat(step, 60)+`a`, Scope{}, value.Any)
		require.Nil(t, e)
		require.Contains(t, problems[0].Detail, "the limit for one evaluation")
	}
}
