package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// Checkout writes the project in dir, as it is at a commit, branch or tag, into a temporary
// directory, which cleanup deletes. The work tree and the index are not touched. Compile
// it with config.Options.ShownDir set to dir.
func Checkout(ctx context.Context, dir, ref string) (projectDir string, origin Origin, cleanup func(), err error) {
	// The directory may exist only in the commit.
	existing, missing := filepath.Clean(dir), ""
	for !isDirectory(existing) && existing != filepath.Dir(existing) {
		existing, missing = filepath.Dir(existing), path.Join(filepath.Base(existing), missing)
	}
	prefix, err := git{dir: existing}.run(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return "", Origin{}, nil, notARepository(dir, err)
	}
	return CheckoutDir(ctx, existing, ref, path.Join(prefix, missing))
}

// CheckoutDir is Checkout for the project at inside, which is a path from the top of the
// repository, like Origin.Dir. The repository is the one that holds the directory clone.
func CheckoutDir(ctx context.Context, clone, ref, inside string) (projectDir string, origin Origin, cleanup func(), err error) {
	g := git{dir: clone}
	shallow, err := g.run(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", Origin{}, nil, notARepository(clone, err)
	}
	if origin.Commit, origin.Subject, err = g.commit(ctx, ref); err != nil {
		advice := "run git fetch; a branch that is not checked out here is called origin/NAME"
		if shallow == "true" {
			advice = "it is shallow, so run git fetch --unshallow --tags, or have CI clone the whole history (fetch-depth: 0, GIT_DEPTH: 0)"
		}
		return "", Origin{}, nil, errors.Join(ctx.Err(), fmt.Errorf("this clone has no commit, branch or tag %q: %s", ref, advice))
	}
	temporary, err := os.MkdirTemp("", "weir-checkout-")
	if err != nil {
		return "", Origin{}, nil, err
	}
	cleanup = func() { _ = os.RemoveAll(temporary) } // the system clears what is left
	if origin, err = g.exportDir(ctx, origin, inside, temporary); err != nil {
		cleanup()
		return "", Origin{}, nil, err
	}
	return temporary, origin, cleanup, nil
}

// commit returns the id and the subject of the commit that a ref names.
func (g git) commit(ctx context.Context, ref string) (id, subject string, err error) {
	// In two steps, as a ref such as ":/text" would swallow the suffix.
	if id, err = g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref); err != nil {
		return "", "", err
	}
	if !isCommitID(id) {
		return "", "", fmt.Errorf("%q is not one commit", ref)
	}
	out, err := g.run(ctx, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s", id+"^{commit}", "--")
	id, subject, _ = strings.Cut(out, " ")
	// The subject goes to terminals and into JSON, and anyone may have written it.
	return id, strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, subject), err
}

// isCommitID reports whether text is a whole SHA-1 or SHA-256 id.
func isCommitID(text string) bool {
	return (len(text) == sha1Digits || len(text) == sha256Digits) && isHex(text)
}

const sha1Digits, sha256Digits = 40, 64

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

// cleanInside returns "" for the top of a repository.
func cleanInside(dir string) (string, error) {
	switch clean := path.Clean(dir); {
	case clean == ".":
		return "", nil
	case filepath.IsLocal(clean):
		return clean, nil
	}
	return "", fmt.Errorf("%q is not a directory inside the repository", dir)
}

func isDirectory(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func isOutsideGit(err error) bool {
	return err != nil && strings.Contains(err.Error(), "not a git repository")
}

func notARepository(dir string, err error) error {
	if isOutsideGit(err) {
		return fmt.Errorf("%s is not in a Git repository, so it has no commits to read", dir)
	}
	return err
}
