package syslog

import (
	"strings"

	"github.com/weir/weir/lang/value"
)

// structuredData reads that part of a message which the library has found valid. The library's
// own maps lose the order, and all but one value of a repeated parameter, which here is a list.
func structuredData(line string) *value.Object {
	const partsBefore = 6
	rest := strings.SplitN(line, " ", partsBefore+1)[partsBefore]
	all := &value.Object{}
	for strings.HasPrefix(rest, "[") {
		end := strings.IndexAny(rest, " ]")
		one, places := &value.Object{}, map[string]int{}
		all.Add(rest[1:end], one)
		for rest = rest[end:]; rest[0] == ' '; {
			var name, text string
			name, rest, _ = strings.Cut(rest[1:], `="`)
			text, rest = cutQuoted(rest)
			if at, repeated := places[name]; !repeated {
				places[name] = len(one.Keys)
				one.Add(name, text)
			} else if list, isList := one.Values[at].([]any); isList {
				one.Values[at] = append(list, text)
			} else {
				one.Values[at] = []any{one.Values[at], text}
			}
		}
		rest = rest[len("]"):]
	}
	return all
}

func cutQuoted(text string) (unescaped, rest string) {
	var out []byte
	for ; text[0] != '"'; text = text[1:] {
		if text[0] == '\\' && strings.IndexByte(`"\]`, text[1]) >= 0 {
			text = text[1:]
		}
		out = append(out, text[0])
	}
	return string(out), text[1:]
}
