package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/capture"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

const (
	summaryRows  = 3
	summaryWidth = 110
)

// summarise prints the few lines that follow a run, or only its warnings.
func summarise(out *os.File, path string, warningsOnly bool) error {
	return tallyReport(path, func(reader *report.Reader) error {
		if warningsOnly {
			printNotices(out, reader.Run.Notices, false)
			return nil
		}
		tally := analysis.Tally{SkipRangeGPU: true}
		if err := tally.Add(reader); err != nil {
			return err
		}
		printSummary(out, path, filepath.Base(strings.Join(reader.Run.Command[:min(len(reader.Run.Command), 1)], "")), tally.Stats())
		return nil
	})
}

func printSummary(out *os.File, path, program string, stats *analysis.Stats) {
	width := min(terminalWidth(out), summaryWidth)
	fmt.Fprintf(out, "\ngpuscope: %s %s: %s, %s lost\n", words.Printable(program), words.Ending(stats.Exit, stats.Duration),
		words.Counted(stats.Events, "event"), humanize.Comma(stats.Lost))
	printSummaryRows(out, "GPU", stats.Devices, func(row analysis.DeviceRow) string {
		return fmt.Sprintf("busy %s of the %s from first work to last, on %s %s", busyShare(row), words.Duration(row.Span),
			words.Printable(row.Device), words.Printable(row.Name))
	})
	printSummaryRows(out, "kernels", stats.Kernels, func(row analysis.KernelRow) string {
		cells := timingCells(row.Timing)
		return fmt.Sprintf("%6s %8s %9s × %s", cells[2], cells[1], cells[0], words.Shorten(row.Name, max(width-40, narrowestName)))
	})
	printSummaryRows(out, "failed", troubles(stats.Calls), func(row trouble) string {
		return fmt.Sprintf("%s × %s: %s", humanize.Comma(row.count), words.Printable(row.call), words.Printable(row.what))
	})
	printNotices(out, stats.Notices, false)
	fmt.Fprintf(out, "Report: %s    Open it: gpuscope view %s\n", words.Printable(path), words.Printable(capture.QuotePath(path)))
}

func printSummaryRows[Row any](out *os.File, label string, rows []Row, line func(Row) string) {
	for _, row := range rows[:min(len(rows), summaryRows)] {
		fmt.Fprintf(out, "  %-8s %s\n", label, line(row))
		label = ""
	}
	if len(rows) > summaryRows {
		fmt.Fprintf(out, "  %-8s and %d more\n", "", len(rows)-summaryRows)
	}
}
