package source

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// Over HTTP a user name alone is often a token; over SSH it is only "git". A password may
// hold any character, so after a colon the credentials run to the last @ of the word.
var (
	webCredentials   = regexp.MustCompile(`(?i)(https?://)(?:[^\s/:]*:\S*|[^\s/]*)@`)
	otherCredentials = regexp.MustCompile(`(?i)((?:ssh|git)://[^\s/:@]*):\S*@`)
)

// Redact removes the credentials from every URL in a text.
func Redact(text string) string {
	return otherCredentials.ReplaceAllString(webCredentials.ReplaceAllString(text, "$1"), "$1@")
}

// unclearAt matches an @ that may end a password with a slash in it, or be part of the path.
var unclearAt = regexp.MustCompile(`^(?:https?|ssh|git)://[^/:@]*:[^/]*[/?#].*@`)

var errUnclearAt = errors.New("/, ? and # in a password, and @ in a path, are written as %2F, %3F, %23 and %40")

var (
	withScheme = regexp.MustCompile(`^(?:(?:https?|ssh|git)://[^\s/-]\S*|file://.+)$`)
	likeScp    = regexp.MustCompile(`^(?:\w[\w.+-]*@)?\w[\w.-]*:(?:[^\s:/-]|/[^\s/])\S*$`)
	refPattern = regexp.MustCompile(`^[^\s~^:?*\[\\+/-][^\s~^:?*\[\\]*$`)
)

// CheckURL refuses what Git would take for an option, or for a program to run. Its errors
// do not repeat the text, in which a password could not be found for certain.
func CheckURL(url string) error {
	if strings.ContainsFunc(url, unicode.IsControl) || !withScheme.MatchString(url) && !likeScp.MatchString(url) && !filepath.IsAbs(url) {
		return errors.New("a repository is https://HOST/PATH, ssh://HOST/PATH, USER@HOST:PATH, file:///PATH or an absolute path")
	}
	if unclearAt.MatchString(url) {
		return errUnclearAt
	}
	if !filepath.IsAbs(url) && strings.Contains(Redact(url), "?") {
		return errors.New("the address of a repository takes no query")
	}
	return nil
}

// CheckRef accepts the name of one branch, tag or commit, and "" for the default branch.
func CheckRef(ref string) error {
	if ref != "" && (!refPattern.MatchString(ref) || strings.ContainsFunc(ref, unicode.IsControl) || strings.Contains(ref, "..")) {
		return errors.New("a ref is the name of one branch or tag, or the id of a commit")
	}
	return nil
}
