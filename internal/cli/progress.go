package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/gpuscope/gpuscope/internal/capture"
)

const (
	progressAfter = 500 * time.Millisecond
	redrawPeriod  = 100 * time.Millisecond
	barWidth      = 30
)

// progressBar shows how far a report has come, if that takes long enough to wonder. Off a terminal, it
// prints one line.
func progressBar(out *os.File) capture.Progress {
	var next time.Time
	shown, onTerminal := false, term.IsTerminal(int(out.Fd()))
	return func(done, total int) {
		switch now := time.Now(); {
		case done == total:
			if shown && onTerminal {
				fmt.Fprint(out, "\r\x1b[K")
			}
		case next.IsZero():
			next = now.Add(progressAfter)
		case now.Before(next):
		case onTerminal:
			filled := barWidth * done / total
			fmt.Fprintf(out, "\rFinishing the report [%s%s] %3d%%", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), 100*done/total)
			shown, next = true, now.Add(redrawPeriod)
		case !shown:
			fmt.Fprintln(out, "gpuscope: finishing the report")
			shown = true
		}
	}
}
