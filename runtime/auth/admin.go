package auth

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/raftstate"
	"github.com/weir/weir/repos/disk"
)

// The files that a server writes into its data directory.
const (
	AdminTokenFile = "admin.token"
	JoinTokenFile  = "join.token"
	CAFile         = "ca.pem"

	// resetFile holds the hash of a new admin token until the server has stored it. The
	// server never reads AdminTokenFile, so that may be removed, and a revoked token stays so.
	resetFile = "admin.reset"
	adminName = "admin"
)

// Open returns a cluster's tokens. If it has none, it gets an admin token, in dataDir.
func Open(ctx context.Context, member *raftstate.Member, dataDir string) (*Tokens, error) {
	t := &Tokens{member: member, dataDir: dataDir}
	err := t.adoptAdmin(ctx)
	if err == nil && len(t.List()) == 0 {
		if err = ResetAdmin(dataDir); err == nil {
			err = t.adoptAdmin(ctx)
		}
	}
	return t, err
}

// ResetAdmin writes a new AdminTokenFile. The node of that data directory, running or not,
// takes it in place of the old admin token before it answers another call.
func ResetAdmin(dataDir string) error {
	secret := newSecret()
	if err := WriteFile(filepath.Join(dataDir, AdminTokenFile), []byte(secret+"\n"), 0o600); err != nil {
		return err
	}
	// Readable, since root may be writing for a server that runs as another user.
	return WriteFile(filepath.Join(dataDir, resetFile), []byte(hash(secret)), 0o644)
}

// adoptAdmin finishes a reset. Each step can be repeated after a crash.
func (t *Tokens) adoptAdmin(ctx context.Context) error {
	t.adopting.Lock()
	defer t.adopting.Unlock()
	path := filepath.Join(t.dataDir, resetFile)
	hashed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if sum, err := hex.DecodeString(string(hashed)); err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%s is damaged; remove it, and run weir token reset-admin again", path)
	}
	if err := t.member.RevokeToken(ctx, adminName); err != nil && !errors.Is(err, raftstate.ErrNoToken) {
		return err
	}
	if err := t.member.CreateToken(ctx, raftstate.Token{Name: adminName, Hash: string(hashed)}); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return disk.SyncDir(vfs.Default, t.dataDir)
}

// WriteFile gives a file its content and mode, so that a crash leaves all of the old or all
// of the new, and nobody else can read it on the way.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	draft := path + ".new"
	_ = os.Remove(draft) // of an earlier crash; if it stays, the next line says so
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return err
	}
	return disk.SyncDir(vfs.Default, filepath.Dir(path))
}
