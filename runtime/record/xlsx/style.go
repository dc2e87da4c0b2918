package xlsx

import (
	"regexp"
	"strings"
	"sync"
)

// style is what a number format says of the numbers that it shows.
type style struct {
	day, clock, elapsed bool
	// fine says that it shows fractions of a second.
	fine bool
	// places counts fixed decimal places, and padded the digits of a code such as 00000.
	places, padded int
}

// builtInFormat leaves out those that say nothing of a value. Dates stand for all their local forms.
func builtInFormat(id int) string {
	switch {
	case id == 2 || id == 4 || id == 7 || id == 8 || id == 39 || id == 40 || id == 43 || id == 44:
		return "0.00"
	case id == 22:
		return "d h"
	case id == 46:
		return "[h]"
	case id >= 18 && id <= 21 || id == 32 || id == 33 || id == 45 || id == 47:
		return "h"
	case id >= 14 && id <= 17 || id >= 27 && id <= 36 || id >= 50 && id <= 58:
		return "d"
	}
	return ""
}

var (
	// literals matches what a format shows as it is: quoted text, escaped characters, padding, colours and locales.
	literals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`) })
	elapsed  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(h+|m+|s+)\]`) })
)

func parseStyle(code string) (s style) {
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return style{padded: len(code)}
	}
	code = strings.ToLower(code)
	s.elapsed = elapsed().MatchString(code)
	code, _, _ = strings.Cut(literals().ReplaceAllString(code, ""), ";")
	s.clock = s.elapsed || strings.ContainsAny(code, "hs")
	s.day = strings.ContainsAny(code, "dy") || !s.clock && strings.Contains(code, "m")
	_, fraction, _ := strings.Cut(code, ".")
	if s.fine = s.clock && strings.Contains(code, "s.0"); !s.clock && !s.day && !strings.ContainsAny(code, "%e") {
		s.places = len(fraction) - len(strings.TrimLeft(fraction, "0"))
	}
	return s
}

func (w *workbook) readStyles(name string) error {
	type numberFormat struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var sheet struct {
		Formats []numberFormat `xml:"numFmts>numFmt"`
		Cells   []numberFormat `xml:"cellXfs>xf"`
	}
	err := w.unmarshal(name, &sheet)
	known := map[int]style{}
	for _, f := range sheet.Formats {
		const longestCode = 255
		known[f.ID] = parseStyle(f.Code[:min(len(f.Code), longestCode)])
	}
	for _, cell := range sheet.Cells {
		if _, ok := known[cell.ID]; !ok {
			known[cell.ID] = parseStyle(builtInFormat(cell.ID))
		}
		w.styles = append(w.styles, known[cell.ID])
	}
	return err
}
