package source

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Origin is the commit that a project comes from.
type Origin struct {
	Commit string
	// Dir is the project's path from the top of the repository, and "" at the top.
	Dir     string
	Subject string
	// Dirty says that the compiler read something other than what the commit holds.
	Dirty bool
}

// Describe finds the commit that is checked out in dir. read is config.Project.Read: only
// those files, and source files deleted from beside them, can make the project dirty.
// The Origin is zero outside Git, before the first commit, and without git.
func Describe(ctx context.Context, dir string, read []string) (Origin, error) {
	g := git{dir: dir}
	prefix, err := g.run(ctx, "rev-parse", "--show-prefix")
	if errors.Is(err, ErrNoGit) || isOutsideGit(err) {
		return Origin{}, nil
	} else if err != nil {
		return Origin{}, err
	}
	origin := Origin{Dir: strings.TrimSuffix(prefix, "/")}
	if origin.Commit, origin.Subject, err = g.commit(ctx, "HEAD"); err != nil {
		return Origin{}, ctx.Err()
	}
	entries, err := g.list(ctx, origin.Commit, origin.Dir)
	if err != nil {
		return Origin{}, err
	}
	origin.Dirty, err = g.differs(ctx, entries, withLinkTargets(dir, read))
	return origin, err
}

// IsProjectFile reports whether the compiler reads a file with this name, if it stands in
// the directory of a project or a module.
func IsProjectFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".hcl") && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, ".test.hcl") && name != LockFile
}

// withLinkTargets replaces each path that goes through links by those links and the file at their end.
func withLinkTargets(dir string, read []string) map[string]bool {
	const maxLinks = 40
	names := map[string]bool{}
	for _, name := range read {
		at, rest := "", strings.Split(name, "/")
		for links := 0; len(rest) > 0 && links < maxLinks; {
			at, rest = path.Join(at, rest[0]), rest[1:]
			if target, err := os.Readlink(filepath.Join(dir, at)); err == nil {
				names[at] = true
				at, rest, links = path.Dir(at), append(strings.Split(filepath.ToSlash(target), "/"), rest...), links+1
			}
		}
		names[at] = true
	}
	return names
}

// differs compares content, not Git's status, which overlooks ignored files and those that
// are assumed unchanged, and would walk through all the output of a run.
func (g git) differs(ctx context.Context, entries []treeEntry, names map[string]bool) (bool, error) {
	sourceDirs := map[string]bool{}
	for name := range names {
		sourceDirs[path.Dir(name)] = sourceDirs[path.Dir(name)] || IsProjectFile(path.Base(name))
	}
	var files []treeEntry
	for _, entry := range entries {
		isSource := sourceDirs[path.Dir(entry.name)] && IsProjectFile(path.Base(entry.name))
		if !names[entry.name] && !isSource {
			continue
		}
		delete(names, entry.name)
		name := filepath.Join(g.dir, entry.name)
		info, err := os.Lstat(name)
		if err != nil || info.IsDir() || info.Mode().IsRegular() == (entry.mode == linkMode) {
			return true, nil
		}
		if entry.mode != linkMode {
			files = append(files, entry)
			continue
		}
		target, _ := os.Readlink(name)
		if stored, err := g.run(ctx, "cat-file", "blob", entry.id); err != nil || stored != filepath.ToSlash(target) {
			return true, err
		}
	}
	for uncommitted := range names {
		if info, err := os.Lstat(filepath.Join(g.dir, uncommitted)); err == nil && !info.IsDir() {
			return true, nil
		}
	}
	return g.contentDiffers(ctx, files)
}

// contentDiffers overlooks line endings, which Git converts for users of Windows. It applies no
// other filter: what Git LFS or the like puts into the work tree is not what Checkout would give.
func (g git) contentDiffers(ctx context.Context, files []treeEntry) (bool, error) {
	const filesPerCommand = 100 // command lines are limited
	withLF := strings.NewReplacer("\r\n", "\n").Replace
	for some := range slices.Chunk(files, filesPerCommand) {
		args := []string{"hash-object", "--no-filters", "--"}
		for _, file := range some {
			args = append(args, file.name)
		}
		out, err := g.run(ctx, args...)
		if err != nil {
			return false, err
		}
		for i, id := range strings.Fields(out) {
			if id == some[i].id {
				continue
			}
			stored, err := g.output(ctx, "cat-file", "blob", some[i].id)
			if err != nil {
				return false, err
			}
			if saved, err := os.ReadFile(filepath.Join(g.dir, some[i].name)); err != nil || withLF(string(saved)) != withLF(stored) {
				return true, err
			}
		}
	}
	return false, nil
}
