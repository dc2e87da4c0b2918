package config

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// standIn takes the place of text that is not known.
const standIn = "(unknown)"

// templateParts returns a string as it was written, and the text of each part of it. It fails
// where a part inside {{ }} is unknown, as nothing can stand in for a piece of an expression.
func (l *layout) templateParts() (template *hclsyntax.TemplateExpr, texts []string, ok bool) {
	if l == nil {
		return nil, nil, false
	}
	if template, ok = l.expr.(*hclsyntax.TemplateExpr); !ok {
		return nil, nil, false
	}
	open := 0
	for _, part := range template.Parts {
		text, known := evaluateText(part, l.ctx)
		if !known {
			if text = standIn; open > 0 {
				return nil, nil, false
			}
		}
		open += strings.Count(text, "{{") - strings.Count(text, "}}")
		texts = append(texts, text)
	}
	return template, texts, true
}

// rangeInText finds where some bytes of a string's value stand in the source.
func (f *projectFiles) rangeInText(l *layout, start, end int) (hcl.Range, bool) {
	template, texts, ok := l.templateParts()
	if !ok {
		return nowhere, false
	}
	source := f.texts[template.SrcRange.Filename]
	quoted := source[template.SrcRange.Start.Byte] == '"'
	var spans []hcl.Range
	offset := 0
	for i, part := range template.Parts {
		from, to := max(start-offset, 0), min(end-offset, len(texts[i]))
		offset += len(texts[i])
		if from > to || from == to && start < end {
			continue
		}
		span := part.Range()
		if _, isLiteral := part.(*hclsyntax.LiteralValueExpr); isLiteral {
			written := span.SliceBytes(source)
			first, last := align(written, texts[i], from, to, quoted)
			span.Start, span.End = advance(span.Start, written[:first]), advance(span.Start, written[:last])
		}
		spans = append(spans, span)
	}
	if len(spans) == 0 {
		return template.SrcRange, true
	}
	return hcl.RangeBetween(spans[0], spans[len(spans)-1]), true
}

// align maps offsets in the value of a literal to offsets in its written form, which
// also has escapes and, in a heredoc, indentation. If it loses track it returns the whole.
func align(written []byte, text string, from, to int, quoted bool) (first, last int) {
	at := 0
	for offset, r := range text {
		if offset >= to {
			break
		}
		width := 0
		for width == 0 {
			rest := written[min(at, len(written)):]
			next, size := utf8.DecodeRune(rest)
			switch {
			case len(rest) == 0:
				return 0, len(written)
			case quoted && next == '\\':
				width = max(len(`\n`), map[byte]int{'u': len(`\u0000`), 'U': len(`\U00000000`)}[rest[1]])
			case next == r:
				width = size
			default:
				at += size
			}
		}
		if offset <= from {
			first = at
		}
		at += width
	}
	if from == to {
		first = at
	}
	return first, min(at, len(written))
}

func advance(pos hcl.Pos, over []byte) hcl.Pos {
	pos.Byte += len(over)
	if last := bytes.LastIndexByte(over, '\n'); last >= 0 {
		pos.Line, pos.Column = pos.Line+bytes.Count(over, []byte("\n")), 1
		over = over[last+1:]
	}
	pos.Column += utf8.RuneCount(over)
	return pos
}
