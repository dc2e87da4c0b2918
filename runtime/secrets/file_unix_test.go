//go:build unix

package secrets_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/secrets"
)

func TestFIFOIsRefusedWithoutWaitingForAWriter(t *testing.T) {
	resolver := secrets.Resolver{WorkDir: t.TempDir()}
	require.NoError(t, syscall.Mkfifo(filepath.Join(resolver.WorkDir, "pipe"), 0o600))
	_, err := resolver.Resolve("file:pipe")
	require.ErrorContains(t, err, "not a regular file")
}
