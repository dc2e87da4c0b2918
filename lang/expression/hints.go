package expression

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/weir/weir/lang/suggest"
)

// sentence makes a hint follow another sentence.
func sentence(hint string) string {
	if hint == "" {
		return ""
	}
	return " " + strings.ToUpper(hint[:1]) + hint[1:] + "."
}

// didYouMean is suggest.Hint without its list, for names that are not a closed choice.
func didYouMean(name string, known []string) string {
	if closest := suggest.Closest(shorten(name), known); closest != "" {
		return suggest.Hint(closest, []string{closest})
	}
	return ""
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
