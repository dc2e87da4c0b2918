package source

import (
	"errors"
	"regexp"
	"strings"
)

// GitPrefix starts the source of a module in Git.
const GitPrefix = "git::"

// Repository is a branch, tag or commit of a remote repository.
type Repository struct {
	URL string // may hold credentials
	Ref string // "" for the default branch
}

// String is the repository's name in the lock file and in messages. It holds no credentials.
func (r Repository) String() string { return r.Show("") }

// Show names a path inside the repository.
func (r Repository) Show(inside string) string {
	name := GitPrefix + Redact(r.URL)
	if inside != "" {
		name += "//" + inside
	}
	if r.Ref != "" {
		name += "?ref=" + r.Ref
	}
	return name
}

var schemePrefix = regexp.MustCompile(`^\w+://`)

// ParseModule reads git::URL//DIR?ref=REF, of which //DIR and ?ref=REF are optional.
func ParseModule(text string) (r Repository, dir string, err error) {
	rest, ref, hasRef := strings.Cut(strings.TrimPrefix(text, GitPrefix), "?ref=")
	if hasRef && (ref == "" || strings.ContainsAny(ref, "&") || strings.Contains(ref, "//")) {
		return Repository{}, "", errors.New("?ref= comes last, and is followed only by a branch, tag or commit")
	}
	// Before it is cut, as the // may be inside a password. A ref may hold an @, but cannot follow the host.
	_, afterScheme, _ := strings.Cut(rest, "://")
	if unclearAt.MatchString(rest) || !strings.Contains(afterScheme, "/") && strings.Contains(afterScheme, ":") && strings.Contains(ref, "@") {
		return Repository{}, "", errUnclearAt
	}
	scheme := schemePrefix.FindString(rest)
	rest, dir, _ = strings.Cut(rest[len(scheme):], "//")
	r = Repository{URL: scheme + rest, Ref: ref}
	if strings.Contains(dir, "?") {
		return Repository{}, "", errors.New("the only query that it takes is ?ref=REF")
	}
	if dir, err = cleanInside(dir); err != nil {
		return Repository{}, "", errors.New("the directory after // must be inside the repository")
	}
	if err = CheckURL(r.URL); err == nil {
		err = CheckRef(r.Ref)
	}
	return r, dir, err
}
