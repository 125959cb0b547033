package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/gpuscope/gpuscope/report"
)

// printable escapes what a terminal would act on. Names come from programs and from other people's reports.
func printable(text string) string {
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

// terminalWidth is unbounded for a file or a pipe, which get names whole.
func terminalWidth(file *os.File) int {
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return math.MaxInt32
}

// shorten fits a name in a width. A C++ name first loses its template arguments, innermost first, since
// what is left says more than its first characters would.
func shorten(name string, width int) string {
	const deepest = 8
	letters := []rune(printable(name))
	for depth := deepest; depth > 0 && len(letters) > width; depth-- {
		letters = elideTemplates(letters, depth)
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

// duration gives three significant digits.
func duration(ns int64) string {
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

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func counted(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return humanize.Comma(count) + " " + noun
}

func ending(exit *report.Exit, ns int64) string {
	switch {
	case exit == nil:
		return "was recorded for " + duration(ns)
	case exit.Signal != "":
		return fmt.Sprintf("was killed by %s after %s", printable(exit.Signal), duration(ns))
	default:
		return fmt.Sprintf("exited with %d after %s", exit.Code, duration(ns))
	}
}

func printNotices(out io.Writer, notices []report.Notice, expectedToo bool) {
	for _, notice := range notices {
		if notice.Expected && !expectedToo {
			continue
		}
		fmt.Fprintf(out, "  note     %s\n", printable(notice.Message))
		if notice.Fix != "" {
			fmt.Fprintf(out, "           %s\n", printable(notice.Fix))
		}
	}
}
