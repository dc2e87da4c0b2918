package expression

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/value"
)

// checkSound holds any source to what every expression promises: problems lie within
// it, a failure is one that the package words, and a result has the announced type.
func checkSound(t require.TestingT, source string, scope Scope) (result any, ok bool) {
	e, problems := Compile(source, scope, value.Any)
	for _, p := range problems {
		require.True(t, 0 <= p.Start && p.Start <= p.End && p.End <= len(source), "%q: %v", source, p)
		require.NotContains(t, p.Detail, "runtime error", source)
		require.NotContains(t, p.Detail, "interface conversion", source)
	}
	if e == nil {
		require.True(t, hasError(problems), source)
		return nil, false
	}
	result, err := e.Eval(testEnv())
	if err != nil {
		require.ErrorAs(t, err, new(*failure), source)
		require.False(t, errors.Is(err, value.ErrMismatch), "%s: %v", source, err)
		require.NotContains(t, err.Error(), "\n", source)
		return nil, false
	}
	if result != nil {
		require.NotEqual(t, value.Any, value.TypeOf(result), source)
		require.Contains(t, []value.Type{value.Any, value.TypeOf(result)}, e.Type(), source)
	}
	return result, true
}

var leaves = []string{
	"nil", "true", "0", "-1", "2", "1.50", "''", "'a'", "'12'", "'day'", "'%F'", "'UTC'", "'s'", "[]", "[2, 1]", "[['a', 1]]", "{a: 1}",
	"duration('1d')", "to_utf8('a')", "attr.count", "attr.absent",
	"record.type", "record.value", "record.status", "record.price", "record.ts", "record.day",
}

func expressions(depth int) *rapid.Generator[string] {
	if depth == 0 {
		return rapid.SampledFrom(leaves)
	}
	operand := rapid.OneOf(expressions(0), expressions(depth-1))
	binary := slices.Concat(slices.Sorted(maps.Keys(operators())), []string{"&&", "||", "??", "contains", "matches"})
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(library())), func(name string) bool { return library()[name].varies })
	return rapid.Custom(func(t *rapid.T) string {
		next := func() string { return "(" + operand.Draw(t, "operand") + ")" }
		switch rapid.IntRange(0, 2).Draw(t, "form") {
		case 0:
			return next() + " " + rapid.SampledFrom(binary).Draw(t, "operator") + " " + next()
		case 1:
			shape := rapid.SampledFrom([]string{"-_", "!_", "_[_]", "_[_:_]", "record.status > 0 ? _ : _", "let x = _; [x, _]"}).Draw(t, "shape")
			pieces := strings.Split(shape, "_")
			for i := range pieces[1:] {
				pieces[i] += next()
			}
			return strings.Join(pieces, "")
		}
		f := library()[rapid.SampledFrom(names).Draw(t, "function")]
		arguments := make([]string, rapid.IntRange(f.required, len(f.parameters)).Draw(t, "count"))
		for i := range arguments {
			arguments[i] = next()
		}
		return f.name + "(" + strings.Join(arguments, ", ") + ")"
	})
}

// Declared types choose faster code, which must give the same results.
func TestKnowingTypesChangesNoResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, source := range rapid.SliceOfN(expressions(2), 30, 30).Draw(t, "sources") {
			typed, typedOK := checkSound(t, source, csvScope(true))
			untyped, untypedOK := checkSound(t, source, testScope())
			// A constant beside a typed branch takes that branch's type.
			if typedOK && !strings.Contains(source, "?") {
				require.True(t, untypedOK, source)
				require.Equal(t, string(appendIdentity(nil, untyped)), string(appendIdentity(nil, typed)), source)
			}
		}
	})
}

func FuzzCompile(f *testing.F) {
	for _, function := range library() {
		source, _, _ := strings.Cut(function.example, exampleArrow)
		f.Add(source)
	}
	f.Add(`let a = record.items | sort_by(.n); if a[0]?.n > 1 { attr.x ?? 'é' } else { {a: 1..2} }`)
	f.Fuzz(func(t *testing.T, source string) { checkSound(t, source, testScope()) })
}

func FuzzTemplate(f *testing.F) {
	f.Add(`out/é{{ attr.device }}/{{{ {a: '}}'}.a }}}{{ '{{' }}`)
	f.Fuzz(func(t *testing.T, source string) {
		compiled, problems := CompileTemplate(source, testScope())
		require.Equal(t, compiled == nil, hasError(problems))
		for _, p := range problems {
			require.True(t, 0 <= p.Start && p.Start <= p.End && p.End <= len(source), p)
		}
		if compiled != nil {
			if path, err := compiled.Path(testEnv()); err == nil {
				require.True(t, strings.HasPrefix(path, compiled.Directory()))
			}
		}
	})
}
