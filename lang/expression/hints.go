package expression

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/expr-lang/expr/ast"
)

// sentence makes a hint follow another sentence.
func sentence(hint string) string {
	if hint == "" {
		return ""
	}
	return " " + strings.ToUpper(hint[:1]) + hint[1:] + "."
}

// didYouMean returns a sentence that names the nearest candidate, if one is near.
func didYouMean(name string, candidates []string) string {
	plain := func(s string) string { return strings.ReplaceAll(strings.ToLower(s), "_", "") }
	best, least := "", min(3, len(name)/2+1)
	for _, candidate := range candidates {
		if distance := levenshtein.Distance(plain(shorten(name)), plain(candidate), nil); distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}

// conversionHint says how to get from one type to another, if there is a way.
func conversionHint(written ast.Node, from, to types) string {
	var function string
	switch {
	case from&stringType != 0 && to.only(numberType):
		function = "number"
	case from == stringType && to.only(boolType|dateType|timestampType|durationType):
		function = (to & -to).single().String()
	case from.only(dateType|timestampType) && to.only(dateType|timestampType):
		function = to.single().String()
	case from != 0 && to == stringType:
		return fmt.Sprintf("write string(%s)", label(written))
	default:
		return ""
	}
	conversion := fmt.Sprintf("write %s(%s)", function, label(written))
	switch root := rootName(written); {
	case root == "attr":
		return "attributes are text; " + conversion
	case root == "record" && from == stringType:
		return conversion + ", or declare the field's type in the reader's fields"
	}
	return conversion
}

// rootName returns record for record.x, and nothing for what is not a plain member.
func rootName(written ast.Node) string {
	if member, ok := written.(*ast.MemberNode); ok {
		if name, ok := member.Node.(*ast.IdentifierNode); ok {
			return name.Value
		}
	}
	return ""
}
