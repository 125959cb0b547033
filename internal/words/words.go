// Package words puts names and figures into text for people.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/gpuscope/gpuscope/report"
)

// Printable escapes what a terminal would act on. Names come from programs and from other people's reports.
func Printable(text string) string {
	var safe strings.Builder
	for _, character := range text {
		if unicode.IsGraphic(character) {
			safe.WriteRune(character)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToGraphic(character), "'"))
		}
	}
	return safe.String()
}

// Shorten fits a name in a width. A C++ name first loses its template arguments, innermost first, since
// what is left says more than its first characters would.
func Shorten(name string, width int) string {
	const deepest = 8
	letters := []rune(Printable(name))
	for depth := deepest; depth > 0 && len(letters) > width; depth-- {
		shorter := elideTemplates(letters, depth)
		if len(shorter) < width/2 { // it has lost what tells one template's kernels apart
			break
		}
		letters = shorter
	}
	if len(letters) > width {
		return string(letters[:width/2]) + "…" + string(letters[len(letters)-(width-1)/2:])
	}
	return string(letters)
}

func elideTemplates(name []rune, from int) []rune {
	var kept []rune
	depth := 0
	for _, letter := range name {
		if letter == '>' && depth > 0 {
			depth--
		}
		if depth < from {
			kept = append(kept, letter)
		}
		if letter == '<' {
			if depth++; depth == from {
				kept = append(kept, '…')
			}
		}
	}
	if depth > 0 { // the brackets were not a template's
		return name
	}
	return kept
}

// Duration gives three significant digits.
func Duration(ns int64) string {
	value, unit := float64(ns), "ns"
	for _, larger := range []string{"µs", "ms", "s"} {
		if value < 999.5 {
			break
		}
		value, unit = value/1000, larger
	}
	decimals := 0
	if unit != "ns" && value < 9.995 {
		decimals = 2
	} else if unit != "ns" && value < 99.95 {
		decimals = 1
	}
	return fmt.Sprintf("%.*f %s", decimals, value, unit)
}

// Percent writes a fraction.
func Percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// Counted writes "1 event" or "2,000 events".
func Counted(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return humanize.Comma(count) + " " + noun
}

// Ending completes "The program ...".
func Ending(exit *report.Exit, ns int64) string {
	switch {
	case exit == nil:
		return "was recorded for " + Duration(ns)
	case exit.Signal != "":
		return fmt.Sprintf("was killed by %s after %s", Printable(exit.Signal), Duration(ns))
	default:
		return fmt.Sprintf("exited with %d after %s", exit.Code, Duration(ns))
	}
}

// Inert keeps a spreadsheet from taking a name for a formula.
func Inert(name string) string {
	name = Printable(name)
	if trimmed := strings.TrimSpace(name); trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
		return "'" + name
	}
	return name
}
