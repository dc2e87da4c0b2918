package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"
)

// The modes of Git's trees.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

type treeEntry struct{ mode, id, name string }

// list returns the files in and below a directory of a commit, by their paths from there.
func (g git) list(ctx context.Context, commit, dir string) ([]treeEntry, error) {
	args, prefix := []string{"ls-tree", "-r", "-z", "--full-tree", commit}, ""
	if dir != "" {
		prefix = dir + "/"
		args = append(args, "--", prefix)
	}
	out, err := g.run(ctx, args...)
	var entries []treeEntry
	for line := range strings.SplitSeq(out, "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(head); len(fields) == 3 && fields[0] != submoduleMode {
			entries = append(entries, treeEntry{mode: fields[0], id: fields[2], name: strings.TrimPrefix(name, prefix)})
		}
	}
	return entries, err
}

// exportDir writes a directory of origin's commit, and returns origin with that directory.
func (g git) exportDir(ctx context.Context, origin Origin, inside, into string) (_ Origin, err error) {
	if origin.Dir, err = cleanInside(inside); err != nil {
		return Origin{}, err
	}
	entries, err := g.list(ctx, origin.Commit, origin.Dir)
	if err != nil {
		return Origin{}, err
	}
	if len(entries) == 0 {
		return Origin{}, fmt.Errorf("commit %.12s has no files in the directory %q", origin.Commit, path.Clean(origin.Dir))
	}
	if err := os.MkdirAll(into, 0o700); err != nil {
		return Origin{}, err
	}
	return origin, g.export(ctx, entries, into)
}

// export writes files into an empty directory as they are stored. A checkout or an archive
// would apply attributes, which change line endings and leave files out.
func (g git) export(ctx context.Context, entries []treeEntry, into string) error {
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // each file's own Close is checked

	var ids strings.Builder
	for _, entry := range entries {
		ids.WriteString(entry.id + "\n")
	}
	cmd := g.command(ctx, "cat-file", "--batch=%(objectsize)", "--buffer")
	cmd.Stdin = strings.NewReader(ids.String())
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return failure(ctx, cmd, err)
	}
	blobs := bufio.NewReader(out)
	for _, entry := range entries {
		if err := writeEntry(root, entry, blobs); err != nil {
			_ = out.Close() // which ends git
			_ = cmd.Wait()
			return errors.Join(ctx.Err(), fmt.Errorf("writing %s: %w", entry.name, err))
		}
	}
	if err := cmd.Wait(); err != nil {
		return failure(ctx, cmd, err)
	}
	return nil
}

// writeEntry takes one blob: a line with its size, its content, and a line break.
func writeEntry(root *os.Root, entry treeEntry, blobs *bufio.Reader) error {
	head, _ := blobs.ReadString('\n')
	size, err := strconv.ParseInt(strings.TrimSpace(head), 10, 64)
	if err != nil {
		return errors.New("its content is missing from the repository")
	}
	if err := root.MkdirAll(path.Dir(entry.name), 0o755); err != nil {
		return err
	}
	if entry.mode == linkMode {
		var target strings.Builder
		if _, err = io.CopyN(&target, blobs, size); err == nil {
			err = root.Symlink(target.String(), entry.name)
		}
	} else {
		var file *os.File
		if file, err = root.OpenFile(entry.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
			_, err = io.CopyN(file, blobs, size)
			err = errors.Join(err, file.Close())
		}
	}
	if err == nil {
		_, err = blobs.Discard(1)
	}
	return err
}
