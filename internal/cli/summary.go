package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

const (
	summaryRows  = 3
	summaryWidth = 110
)

// summarise prints the few lines that follow a run, or only its warnings and what went wrong.
func summarise(out *os.File, path string, warningsOnly bool) error {
	return tallyReport(path, func(reader *report.Reader) error {
		run, explanation := &reader.Run, diagnose.New()
		program := words.Printable(filepath.Base(strings.Join(run.Command[:min(len(run.Command), 1)], "")))
		if err := explanation.AddReport(reader); err != nil {
			return err
		}
		if len(run.Domains) > 0 && !warningsOnly {
			tally := analysis.Tally{SkipRangeGPU: true}
			if err := tally.Add(reader); err != nil {
				return err
			}
			printSummary(out, program, tally.Stats())
		} else if len(run.Domains) == 0 && len(explanation.Incidents) == 0 {
			fmt.Fprintf(out, "\ngpuscope: %s %s, and no crash was seen\n", program, words.Ending(run.Exit, run.Duration))
		}
		printNotices(out, run.Notices, false)
		if printExplanation(out, explanation, briefly); len(explanation.Incidents) > 0 {
			fmt.Fprintln(out)
		}
		if !warningsOnly {
			fmt.Fprintf(out, "Report: %s    Open it: gpuscope view %s\n", words.Printable(path), words.Printable(words.Path(path)))
		}
		return nil
	})
}

func printSummary(out *os.File, program string, stats *analysis.Stats) {
	width := min(terminalWidth(out), summaryWidth)
	fmt.Fprintf(out, "\ngpuscope: %s %s: %s, %s lost\n", program, words.Ending(stats.Exit, stats.Duration),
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
