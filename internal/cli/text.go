package cli

import (
	"fmt"
	"io"
	"math"
	"os"

	"golang.org/x/term"

	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

// terminalWidth is unbounded for a file or a pipe, which get names whole.
func terminalWidth(file *os.File) int {
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return math.MaxInt32
}

func printNotices(out io.Writer, notices []report.Notice, expectedToo bool) {
	for _, notice := range notices {
		if notice.Expected && !expectedToo {
			continue
		}
		fmt.Fprintf(out, "  note     %s\n", words.Printable(notice.Message))
		if notice.Fix != "" {
			fmt.Fprintf(out, "           %s\n", words.Printable(notice.Fix))
		}
	}
}
