package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Mirror is a bare, shallow copy of a remote repository. One user at a time may have it.
type Mirror struct {
	URL string
	// Dir is made when it is first needed. It may be deleted whenever the Mirror is idle.
	Dir string
	// Interactive lets git and ssh ask for a password on the terminal.
	Interactive bool
}

// Resolve asks the remote which commit a branch or tag names; "" is its default branch.
func (m Mirror) Resolve(ctx context.Context, ref string) (commit string, err error) {
	if err := errors.Join(CheckURL(m.URL), CheckRef(ref)); err != nil {
		return "", err
	}
	if isCommitID(ref) {
		return ref, nil
	}
	// With --heads and --tags, the remote leaves out the refs of all its pull requests.
	args, names := []string{"ls-remote", "--heads", "--tags"}, []string{"refs/heads/" + ref, "refs/tags/" + ref}
	if ref == "" || ref == "HEAD" {
		args, names = args[:1], []string{"HEAD"}
	} else if strings.HasPrefix(ref, "refs/") {
		args, names = args[:1], []string{ref}
	}
	args = append(args, "--", m.URL)
	for _, name := range names {
		args = append(args, name, name+"^{}")
	}
	g, err := m.git()
	if err != nil {
		return "", err
	}
	out, err := g.run(ctx, args...)
	if err != nil {
		return "", fmt.Errorf("cannot reach %s: %w", Redact(m.URL), err)
	}
	listed := map[string]string{}
	for line := range strings.Lines(out) {
		// The commit behind an annotated tag follows the tag, and replaces it.
		if id, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); isCommitID(id) {
			listed[strings.TrimSuffix(name, "^{}")] = id
		}
	}
	for _, name := range names {
		if id := listed[name]; id != "" && commit != "" && id != commit {
			return "", fmt.Errorf("%s has both a branch and a tag %q; write %s", Redact(m.URL), ref, strings.Join(names, " or "))
		} else if id != "" {
			commit = id
		}
	}
	if commit == "" {
		return m.resolveAbbreviation(ctx, ref)
	}
	return commit, nil
}

// resolveAbbreviation has to fetch the whole history, as a remote knows only whole ids.
func (m Mirror) resolveAbbreviation(ctx context.Context, ref string) (string, error) {
	const shortest = 7
	if len(ref) >= shortest && isHex(ref) {
		g, err := m.open(ctx, ref)
		if err == nil {
			err = m.fetchAll(ctx, g)
		}
		if err != nil {
			return "", err
		}
		if commit, _, err := g.commit(ctx, ref); err == nil {
			return commit, nil
		}
	}
	if ref == "" {
		return "", fmt.Errorf("%s has no default branch; name a branch or tag", Redact(m.URL))
	}
	return "", fmt.Errorf("%s has no branch, tag or commit %q", Redact(m.URL), ref)
}

// Export fetches a commit, and writes the directory inside of it into into, which is made if need be.
func (m Mirror) Export(ctx context.Context, commit, inside, into string) (Origin, error) {
	if err := CheckURL(m.URL); err != nil {
		return Origin{}, err
	}
	if !isCommitID(commit) {
		return Origin{}, fmt.Errorf("%q is not the whole id of a commit", commit)
	}
	g, err := m.open(ctx, commit)
	if err != nil {
		return Origin{}, err
	}
	// Some servers give no shallow copy, or no commit by its id.
	if _, _, err := g.commit(ctx, commit); err != nil && m.fetch(ctx, g, "--depth=1", "+"+commit+":refs/weir/last") != nil {
		if err := m.fetchAll(ctx, g); err != nil {
			return Origin{}, err
		}
	}
	var origin Origin
	if origin.Commit, origin.Subject, err = g.commit(ctx, commit); err != nil {
		return Origin{}, fmt.Errorf("%s has no commit %s; a force-push may have removed it", Redact(m.URL), commit)
	}
	return g.exportDir(ctx, origin, inside, into)
}

func (m Mirror) git() (git, error) {
	dir, err := filepath.Abs(m.Dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	// GIT_DIR keeps git from finding a repository further up.
	return git{dir: dir, env: []string{"GIT_DIR=" + dir}, interactive: m.Interactive}, err
}

// open makes the repository, with the hash function that a commit's id shows.
func (m Mirror) open(ctx context.Context, commit string) (git, error) {
	g, err := m.git()
	if err != nil || isDirectory(filepath.Join(g.dir, "objects")) {
		return g, err
	}
	format := "sha1"
	if len(commit) == sha256Digits {
		format = "sha256"
	}
	_, err = g.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format)
	return g, err
}

func (m Mirror) fetchAll(ctx context.Context, g git) error {
	return m.fetch(ctx, g, "--prune", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
}

func (m Mirror) fetch(ctx context.Context, g git, option string, refspecs ...string) error {
	// Housekeeping stays in the foreground, so that nothing writes to Dir afterwards.
	args := []string{
		"-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false",
		"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", option, "--", m.URL,
	}
	if _, err := g.run(ctx, append(args, refspecs...)...); err != nil {
		return fmt.Errorf("cannot fetch from %s: %w", Redact(m.URL), err)
	}
	return nil
}
