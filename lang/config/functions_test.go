package config_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/config"
)

// The functions that come straight from the library have its tests.
func TestFunctions(t *testing.T) {
	call := func(expr string) (string, error) {
		project, diags := config.Load(writeProject(t, map[string]string{
			"data/a.txt": "\uFEFFtext\n",
			"binary":     "\xff\x00",
			"main.hcl":   fmt.Sprintf(`service "db" "x" { url = "db:${jsonencode(%s)}" }`, expr),
		}), catalog, config.Options{})
		if diags.HasErrors() {
			return "", diags
		}
		var url string
		require.NoError(t, json.Unmarshal(project.Graph.Services[0].Properties["url"], &url))
		return url[len("db:"):], nil
	}
	for expr, want := range map[string]string{
		`[length("né"), length({ a = 1 }), length([1, "a"])]`:                          `[2,1,2]`,
		`[sum([1, 2.5]), alltrue([true, false]), anytrue([true, false])]`:              `[3.5,false,true]`,
		`[coalesce(null, "", "a"), index(["a", "b"], "b")]`:                            `["a",1]`,
		`[one([]), one(["a"])]`:                                                        `[null,"a"]`,
		`[replace("a.b", ".", "-"), replace("a12", "/[0-9]+/", "#")]`:                  `["a-b","a#"]`,
		`[startswith("ab", "a"), endswith("ab", "a"), strcontains("ab", "b")]`:         `[true,false,true]`,
		`[basename("a/b.c"), dirname("a/b.c"), urlencode("a b/")]`:                     `["b.c","a","a+b%2F"]`,
		`[base64encode("é"), base64decode("w6k=")]`:                                    `["w6k=","é"]`,
		`[for f in [md5("a"), sha1("a"), sha256("a"), sha512("a")] : substr(f, 0, 6)]`: `["0cc175","86f7e4","ca9781","1f40fc"]`,
		`[file("./data/a.txt"), fileexists("data/a.txt"), fileexists("data")]`:         `["text\n",true,false]`,
		`yamldecode("a: [1]")`:                                                         `{"a":[1]}`,
	} {
		got, err := call(expr)
		require.NoError(t, err, expr)
		require.Equal(t, want, got, expr)
	}
	for expr, want := range map[string]string{
		`length(1)`:          "have a length",
		`sum([1, null])`:     "holds a null",
		`one([1, 2])`:        "at most one",
		`index([], 1)`:       "not a list that holds",
		`coalesce("", null)`: "null or empty",
		`file("binary")`:     "not UTF-8",
		`file("/etc/hosts")`: "not a path inside the project",
		`timestamp()`:        "no function named",
	} {
		_, err := call(expr)
		require.ErrorContains(t, err, want, expr)
	}
}
