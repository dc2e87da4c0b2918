package source

import "regexp"

// A password may hold any character, so the user part runs to the last @ of the word.
// Over HTTP a user name alone is often a token; over SSH it is only "git".
var (
	webCredentials   = regexp.MustCompile(`(?i)(https?://)(?:[^\s/]*|[^\s/:]*:\S*)@`)
	otherCredentials = regexp.MustCompile(`(://[^\s/:@]*):\S*@`)
)

// Redact removes the credentials from every URL in a text.
func Redact(text string) string {
	return otherCredentials.ReplaceAllString(webCredentials.ReplaceAllString(text, "$1"), "$1@")
}
