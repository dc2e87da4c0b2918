package flowtest

import (
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/weir/weir/lang/suggest"
	"github.com/weir/weir/lang/value"
)

// differences says how got falls short of want, which is a value as HCL can write it. An object
// needs only the fields that want lists, at any depth, and null stands for a missing one too.
func differences(path string, want, got any) (found []string) {
	switch want := want.(type) {
	case *value.Object:
		if got, ok := got.(*value.Object); ok {
			return fieldDifferences(path, want, got)
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
			}
			return found
		}
	default:
		if sameScalar(want, got) {
			return nil
		}
	}
	wantText, gotText := show(want), show(got)
	if kindOf(want) != kindOf(got) && kindOf(want) != "" && kindOf(got) != "" {
		wantText, gotText = kindOf(want)+wantText, kindOf(got)+gotText
	}
	return []string{fmt.Sprintf("%s is %s, want %s", path, gotText, wantText)}
}

func fieldDifferences(path string, want, got *value.Object) (found []string) {
	if path != "" {
		path += "."
	}
	for i, name := range want.Keys {
		at := slices.Index(got.Keys, name)
		if at < 0 {
			at = slices.IndexFunc(got.Keys, func(key string) bool { return sameText(name, key) })
		}
		if at >= 0 {
			found = append(found, differences(path+name, want.Values[i], got.Values[at])...)
		} else if want.Values[i] != nil {
			missing := fmt.Sprintf("%s%s is missing, want %s", path, name, show(want.Values[i]))
			if meant := suggest.Closest(name, got.Keys); meant != "" {
				missing += fmt.Sprintf("; there is %q", meant)
			}
			found = append(found, missing)
		}
	}
	return found
}

// sameScalar reads text as what it is compared with, where HCL has no other way to write that.
// Text never equals a number, so that a test notices a field which was left untyped.
func sameScalar(want, got any) bool {
	if text, isText := want.(string); isText {
		var err error
		switch t := value.TypeOf(got); t {
		case value.TypeString:
			return sameText(text, got.(string))
		case value.TypeDuration:
			want, err = value.ParseDuration(text)
		case value.TypeDate:
			want, err = value.FromText(t, text)
		case value.TypeTimestamp, value.TypeBytes:
			want, err = value.Spelling{}.Parse(t, text)
		default:
			return false
		}
		if err != nil {
			return false
		}
	}
	same, _ := value.Equal(want, got) // values of different kinds are not the same
	return same
}

// sameText allows for HCL, which turns all text into NFC: no test could spell anything else.
func sameText(want, got string) bool { return want == got || want == norm.NFC.String(got) }

func kindOf(v any) string {
	switch t := value.TypeOf(v); {
	case t.IsNumber():
		return "the number "
	case t == value.TypeString:
		return "the text "
	case t == value.TypeBytes:
		return "the bytes, in Base64, "
	}
	return ""
}

// show spells a value much as a test would, on one line of bounded length.
func show(v any) string {
	if text, isText := v.(string); isText {
		return clip(strconv.Quote(text))
	}
	text, err := value.AppendJSON(nil, v)
	if err != nil {
		return err.Error()
	}
	return clip(string(text))
}
