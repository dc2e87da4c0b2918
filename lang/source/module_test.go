package source_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/source"
)

func TestModuleSources(t *testing.T) {
	for text, want := range map[string][3]string{
		"https://example.com/m.git":                  {"https://example.com/m.git", "", ""},
		"https://example.com:8443/m//a/b/?ref=r/1.0": {"https://example.com:8443/m", "a/b", "r/1.0"},
		"https://example.com:8443/m?ref=a@1":         {"https://example.com:8443/m", "", "a@1"},
		"ssh://git@example.com:22/m//a":              {"ssh://git@example.com:22/m", "a", ""},
		"git@example.com:team/m.git//a?ref=v1":       {"git@example.com:team/m.git", "a", "v1"},
		"file:///srv/my modules//a":                  {"file:///srv/my modules", "a", ""},
	} {
		r, dir, err := source.ParseModule("git::" + text)
		require.NoError(t, err, text)
		require.Equal(t, want, [3]string{r.URL, dir, r.Ref})
		require.Contains(t, r.String(), want[0], "there is nothing to redact")
	}
	for _, text := range []string{
		"", "ext::true", "ext://true", "fd::3", "--upload-pack=true", "-u:x", "ssh://-oOption/m", "host:-x", "../m", "https://example.com/m\n",
		"https://example.com/m?ref=", "https://example.com/m?ref=--all", "https://example.com/m?ref=a:b", "https://example.com/m?ref=v1//a",
		"https://example.com/m?ref=v1&depth=1", "https://example.com/m?token=1", "https://example.com/m//../a", "https://example.com/m///a",
	} {
		_, _, err := source.ParseModule("git::" + text)
		require.Error(t, err, text)
	}
}

func randomText(r *rand.Rand, alphabet string) string {
	letters, text := []rune(alphabet), ""
	for range r.IntN(8) {
		text += string(letters[r.IntN(len(letters))])
	}
	return text
}

func TestNoPasswordSurvives(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		const alphabet = "a1:/@%#?$'[é"
		url := []string{"https", "http", "ssh"}[r.IntN(3)] + "://me:" + randomText(r, alphabet) + "SECRET" + randomText(r, alphabet) + "@example.com/m"
		require.NotContains(t, source.Redact("cannot read '"+url+"': 403"), "SECRET", url)
		repository, dir, err := source.ParseModule("git::" + url)
		if err != nil {
			require.NotContains(t, err.Error(), "SECRET", url)
		} else {
			require.NotContains(t, repository.Show(dir), "SECRET", url)
		}
	}
}

func TestLockFilesRoundTripAndAreFormatted(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		lock := source.Lock{}
		for range r.IntN(4) {
			lock["git::"+randomText(r, `a/"\${%} é`)] = source.Pin{Commit: fmt.Sprintf("%040x", r.Uint64()), Hash: "sha256:" + strings.Repeat("a", 64)}
		}
		text := lock.Encode()
		read, diags := source.ParseLock(source.LockFile, text)
		require.Empty(t, diags, "%s", text)
		require.Equal(t, lock, read)
		require.Equal(t, string(text), string(hclwrite.Format(text)))
	}
}
