package secrets

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/zerolog"

	"github.com/weir/weir/lang/schema"
)

const (
	redacted = schema.Hidden
	// shortBelow is the length below which a text turns up by chance in ordinary words.
	shortBelow = 4
)

// forms is a set of texts that can be searched for in one pass, however many they are.
// strings.Replacer would have to be built anew for each, and keeps the tail of two that overlap.
type forms struct {
	starts [256]bool
	// byPrefix is by the first shortBelow bytes, or by the whole of a shorter text.
	byPrefix map[string][]string
	hasShort bool
	// spanning holds the values that could reach across several tokens of JSON.
	spanning []string
}

func (f *forms) add(text string) {
	if f.byPrefix == nil {
		f.byPrefix = map[string][]string{}
	}
	if prefix := text[:min(len(text), shortBelow)]; !slices.Contains(f.byPrefix[prefix], text) {
		f.byPrefix[prefix] = append(f.byPrefix[prefix], text)
	}
	f.starts[text[0]] = true
	f.hasShort = f.hasShort || len(text) < shortBelow
}

// redact replaces each run of matches that overlap.
func (f *forms) redact(text string, shortToo bool) string {
	var out strings.Builder
	done := 0
	for at := range len(text) {
		if !f.starts[text[at]] {
			continue
		}
		if length := f.longestAt(text, at, shortToo); length > 0 {
			if at >= done {
				out.WriteString(text[done:at])
				out.WriteString(redacted)
			}
			done = max(done, at+length)
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func (f *forms) longestAt(text string, at int, shortToo bool) (length int) {
	rest := text[at:]
	if shortToo && f.hasShort && startsWord(text, at) {
		for n := 1; n < shortBelow && n <= len(rest); n++ {
			if f.byPrefix[rest[:n]] != nil && (n == len(rest) || !isWordByte(rest[n]) || !isWordByte(rest[n-1])) {
				length = n
			}
		}
	}
	if len(rest) >= shortBelow {
		for _, form := range f.byPrefix[rest[:shortBelow]] {
			if len(form) > length && strings.HasPrefix(rest, form) {
				length = len(form)
			}
		}
	}
	return length
}

// startsWord takes an escape, such as %3A or \n, for the end of the word before.
func startsWord(text string, at int) bool {
	return at == 0 || !isWordByte(text[at]) || !isWordByte(text[at-1]) || at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%'
}

func isWordByte(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// redactJSON works on the decoded tokens of an object, so that it neither breaks the syntax
// nor misses what was escaped twice. It reports false for any other text.
func (f *forms) redactJSON(text string) (string, bool) {
	if !strings.HasPrefix(text, "{") || slices.ContainsFunc(f.spanning, func(value string) bool { return strings.Contains(text, value) }) {
		return "", false
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var out []byte
	done, name := 0, ""
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return string(out) + text[done:], true
		} else if err != nil {
			return "", false
		}
		if token.Kind() != '"' && token.Kind() != '0' {
			continue
		}
		plain := token.String()
		within, count := decoder.StackIndex(decoder.StackDepth())
		isName := within == '{' && count%2 == 1
		if isName {
			name = plain
		}
		if decoder.StackDepth() == 1 && within == '{' && isLoggersOwn(name, plain, isName) {
			continue
		}
		isOwnTime := name == zerolog.TimestampFieldName && decoder.StackDepth() == 1
		if safe := f.redact(plain, token.Kind() == '"' && !isName && !isOwnTime); safe != plain {
			end := int(decoder.InputOffset())
			start := end - len(strings.TrimLeft(text[before:end], " \t\r\n,:"))
			out, done = appendJSONString(append(out, text[done:start]...), safe), end
		}
	}
}

// isLoggersOwn spares what a log line needs to be read, should a password be "error" or "message".
func isLoggersOwn(name, text string, isName bool) bool {
	if isName {
		return name == zerolog.LevelFieldName || name == zerolog.TimestampFieldName || name == zerolog.MessageFieldName || name == zerolog.ErrorFieldName
	}
	return name == zerolog.LevelFieldName && slices.Contains([]string{"debug", "info", "warn", "error"}, text)
}
