package secrets_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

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
