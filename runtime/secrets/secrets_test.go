package secrets_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/secrets"
)

func TestResolvedValuesAreRedactedAlsoWhenQuoted(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"), []byte("\ufeffhunter2\r\n"), 0o600))
	t.Setenv("PASSWORD", `hunter2"and more`)
	resolver := secrets.Resolver{WorkDir: dir}
	for reference, want := range map[string]string{"file:key": "hunter2", "env:PASSWORD": `hunter2"and more`} {
		got, err := resolver.Resolve(reference)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	require.Equal(t, `(sensitive), "(sensitive)"`, resolver.Redact(fmt.Sprintf("hunter2, %q", `hunter2"and more`)))
}

func TestMissingSecretIsNamed(t *testing.T) {
	resolver := secrets.Resolver{WorkDir: t.TempDir()}
	for _, reference := range []string{"env:WEIR_TEST_UNSET", "file:absent", "param:absent", "vault:x"} {
		_, err := resolver.Resolve(reference)
		require.ErrorContains(t, err, reference)
	}
}

func holding(t require.TestingT, values ...string) *secrets.Resolver {
	resolver := &secrets.Resolver{Parameters: map[string]string{}}
	for _, value := range values {
		resolver.Parameters["p"] = value
		_, err := resolver.Resolve("param:p")
		require.NoError(t, err)
	}
	return resolver
}

func TestEscapedValuesAreRedacted(t *testing.T) {
	const secret = "p@ss w/örd'\"<&\\\n\x01!"
	resolver := holding(t, secret)
	inJSON, err := json.Marshal(secret)
	require.NoError(t, err)
	for text, want := range map[string]string{
		url.QueryEscape(secret): "(sensitive)",
		url.PathEscape(secret):  "(sensitive)",
		(&url.URL{Scheme: "amqp", User: url.UserPassword("app", secret), Host: "broker"}).String(): "amqp://app:(sensitive)@broker",
		string(inJSON):                                    `"(sensitive)"`,
		fmt.Sprintf("%+q", secret):                        `"(sensitive)"`,
		fmt.Sprintf("%q", fmt.Sprintf("%q", secret)):      `"\"(sensitive)\""`,
		"'" + strings.ReplaceAll(secret, "'", "''") + "'": "'(sensitive)'",
	} {
		require.Equal(t, "refused: "+want, resolver.Redact("refused: "+text))
	}
}

func TestPasswordOfAnAddressIsRedactedOnItsOwn(t *testing.T) {
	for _, address := range []string{
		"postgres://app:s3%40cr%27et@db/x", "app:s3@cr'et@tcp(db)/x", `host=db password='s3@cr\'et'`,
		"Server=db;Password=s3@cr'et;", "https://db/x?token=s3%40cr%27et",
	} {
		require.Equal(t, `user app at db: "(sensitive)" and (sensitive) are wrong`,
			holding(t, address).Redact(`user app at db: "s3@cr'et" and s3%40cr%27et are wrong`), address)
	}
}

func TestErrorOfARealParserIsRedacted(t *testing.T) {
	const address = "postgres://app:hunter%zz\"2@db/x"
	_, err := url.Parse(address) //nolint:staticcheck // its error is what is tested
	require.ErrorContains(t, err, "hunter")
	require.NotContains(t, holding(t, address).Redact(err.Error()), "hunter")
}

func TestLineOfAKeyIsRedacted(t *testing.T) {
	resolver := holding(t, "-----BEGIN PRIVATE KEY-----\r\nMIIEvQIBADANBgkqhkiG\r\n9w0BAQEFAASCBKcwggSj\r\n-----END PRIVATE KEY-----")
	require.Equal(t, "bad line (sensitive)", resolver.Redact("bad line 9w0BAQEFAASCBKcwggSj"))
}

func TestOverlappingValuesLeaveNoTail(t *testing.T) {
	resolver := holding(t, "abcd12", "12efgh", "sensitive")
	require.Equal(t, "x (sensitive) y", resolver.Redact(resolver.Redact("x abcd12efgh y")))
}

func TestShortValueIsRedactedAsAWordOnly(t *testing.T) {
	require.Equal(t, "a table: app:(sensitive)@db, app%3A(sensitive)%40db", holding(t, "ab").Redact("a table: app:ab@db, app%3Aab%40db"))
}

func TestValueThatIsJSONIsRedacted(t *testing.T) {
	const key = `{"id":"a","key":"b"}`
	require.Equal(t, "(sensitive)", holding(t, key).Redact(key))
	require.Equal(t, `{"pin": "(sensitive)", "n": 1}`, holding(t, "123456").Redact(`{"pin": 123456, "n": 1}`))
}

func TestLogLinesStayJSONAndHoldNoSecret(t *testing.T) {
	awkward := rapid.SampledFrom([]string{`"`, `\`, `{`, `,`, `:`, `":`, `",`, `n`, `1`, `12`, `e`, `true`, `warn`, `level`, `message`, "\n", `\n`, "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.OneOf(awkward, rapid.StringN(1, 12, -1)).Draw(t, "secret")
		resolver := holding(t, secret)
		var line strings.Builder
		log := zerolog.New(&line)
		log.Warn().Int("#", 12).Bool("?", true).Str("plain", "¿ "+secret+" ¡").Msgf("¿%q¡", secret)

		var event map[string]any
		require.NoError(t, json.Unmarshal([]byte(resolver.Redact(line.String())), &event))
		require.Equal(t, "warn", event["level"])
		require.Equal(t, 12.0, event["#"])
		for _, name := range []string{"plain", "message"} {
			require.Contains(t, event[name], "(sensitive)")
			if utf8.ValidString(secret) {
				require.NotContains(t, strings.ReplaceAll(event[name].(string), "(sensitive)", "\xff"), secret)
			}
		}
	})
}

func TestRotatedValuesStayRedacted(t *testing.T) {
	resolver := secrets.Resolver{WorkDir: t.TempDir()}
	for i := range 100 {
		want := fmt.Sprintf("token-%03d", i)
		require.NoError(t, os.WriteFile(filepath.Join(resolver.WorkDir, "key"), []byte(want), 0o600))
		got, err := resolver.Resolve("file:key")
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	require.Equal(t, "(sensitive) (sensitive) token-100", resolver.Redact("token-000 token-099 token-100"))
}

func TestUnchangedValueCostsNoMemory(t *testing.T) {
	resolver := holding(t, "postgres://app:hunter2@db/x")
	require.Zero(t, testing.AllocsPerRun(100, func() {
		_, _ = resolver.Resolve("param:p")
		resolver.Redact("out/readings.jsonl")
	}))
}

func TestResolveAndRedactSideBySide(t *testing.T) {
	resolver := &secrets.Resolver{Parameters: map[string]string{}}
	for i := range 8 {
		resolver.Parameters[fmt.Sprint(i)] = fmt.Sprint("hunter", i)
	}
	var group sync.WaitGroup
	for name := range resolver.Parameters {
		group.Go(func() {
			value, _ := resolver.Resolve("param:" + name)
			assert.Equal(t, "(sensitive)", resolver.Redact(value))
		})
	}
	group.Wait()
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	resolver := secrets.Resolver{WorkDir: t.TempDir()}
	for _, saved := range []string{"pä ", "pä \n", "\ufeffpä \r\n", "\xff\xfep\x00\xe4\x00 \x00\r\x00\n\x00", "\xfe\xff\x00p\x00\xe4\x00 "} {
		require.NoError(t, os.WriteFile(filepath.Join(resolver.WorkDir, "key"), []byte(saved), 0o600))
		got, err := resolver.Resolve("file:key")
		require.NoError(t, err)
		require.Equal(t, "pä ", got)
	}
}

func TestDirectoryAndHugeFileAreRefused(t *testing.T) {
	resolver := secrets.Resolver{WorkDir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(resolver.WorkDir, "huge"), make([]byte, 1<<20+1), 0o600))
	_, err := resolver.Resolve("file:huge")
	require.ErrorContains(t, err, "larger than 1 MiB")
	_, err = resolver.Resolve("file:.")
	require.ErrorContains(t, err, "not a regular file")
}

func BenchmarkRedact(b *testing.B) {
	for _, count := range []int{1, 1000} {
		var values []string
		for range count {
			values = append(values, rand.Text())
		}
		resolver := holding(b, values...)
		for name, text := range map[string]string{
			"path": "/srv/out/alarms/2027-01-01-readings.jsonl",
			"log":  `{"level":"warn","address":"sensors.store","time":"2027-01-01T00:00:00Z","message":"the database is locked"}`,
		} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					resolver.Redact(text)
				}
			})
		}
	}
}

func BenchmarkResolveUnchangedFile(b *testing.B) {
	resolver := secrets.Resolver{WorkDir: b.TempDir()}
	require.NoError(b, os.WriteFile(filepath.Join(resolver.WorkDir, "key"), []byte("hunter2\n"), 0o600))
	for b.Loop() {
		_, _ = resolver.Resolve("file:key")
	}
}
