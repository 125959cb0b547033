package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/words"
)

// noValue stands where nothing was measured, which is not the same as zero.
const noValue = "-"

// narrowestName is the width that a name keeps even if the line then wraps.
const narrowestName = 30

type layout struct{ rows, width int }

var timingHeadings = []string{"count", "total", "share", "mean", "median", "p99", "max"}

func timingCells(timing analysis.Timing, others ...string) []string {
	cells := []string{humanize.Comma(timing.Count), noValue, noValue, noValue, noValue, noValue, noValue}
	if timing.Spread != nil {
		cells = append(cells[:1], words.Duration(timing.Total), words.Percent(timing.Share), words.Duration(timing.Mean),
			words.Duration(timing.Median), words.Duration(timing.P99), words.Duration(timing.Max))
	}
	return append(cells, others...)
}

func ifAny(count int64) string {
	if count == 0 {
		return ""
	}
	return humanize.Comma(count)
}

func qualified(domain, name string) string {
	if domain == "" {
		return name
	}
	return domain + ": " + name
}

func printTables(out io.Writer, stats *analysis.Stats, l layout) {
	fmt.Fprintf(out, "The program %s: %s, %s lost.\n", words.Ending(stats.Exit, stats.Duration), words.Counted(stats.Events, "event"), humanize.Comma(stats.Lost))
	if stats.Matched != stats.Events {
		fmt.Fprintf(out, "%s of them pass the filter.\n", humanize.Comma(stats.Matched))
	}
	printNotices(out, stats.Notices, true)

	timed := func(others ...string) []string { return slices.Concat(timingHeadings, others) }
	printTable(out, l, "Devices", []string{"pid", "busy", "of", "share"}, stats.Devices, func(row analysis.DeviceRow) []string {
		return []string{fmt.Sprint(row.Process), words.Duration(row.Busy), words.Duration(row.Span), busyShare(row), row.Device + " " + row.Name}
	})
	printTable(out, l, "Kernels", timed("untimed"), stats.Kernels, func(row analysis.KernelRow) []string {
		return timingCells(row.Timing, ifAny(row.Count-row.Timed), row.Name)
	})
	printTable(out, l, "Transfers", timed("untimed", "bytes", "pageable"), stats.Transfers, func(row analysis.TransferRow) []string {
		pageable := ""
		if row.PageableBytes > 0 {
			pageable = humanize.IBytes(row.PageableBytes)
		}
		return timingCells(row.Timing, ifAny(row.Count-row.Timed), humanize.IBytes(row.Bytes), pageable, row.Name)
	})
	printTable(out, l, "Ranges", timed("GPU time", "unfinished"), stats.Ranges, func(row analysis.RangeRow) []string {
		gpu := noValue
		if row.GPU > 0 {
			gpu = words.Duration(row.GPU)
		}
		return timingCells(row.Timing, gpu, ifAny(row.Unfinished), qualified(row.Domain, row.Name))
	})
	printTable(out, l, "Calls", timed("errors", "unfinished"), stats.Calls, func(row analysis.CallRow) []string {
		return timingCells(row.Timing, ifAny(row.Errors), ifAny(row.Unfinished), row.Name)
	})
	printTable(out, l, "Failed and unfinished calls", []string{"count"}, troubles(stats.Calls), func(row trouble) []string {
		return []string{humanize.Comma(row.count), row.call + ": " + row.what}
	})
	printTable(out, l, "Allocations", []string{"count", "bytes", "frees", "freed"}, stats.Allocations, func(row analysis.AllocationRow) []string {
		return []string{humanize.Comma(row.Count), humanize.IBytes(row.Bytes), humanize.Comma(row.Frees), humanize.IBytes(row.FreedBytes), row.Name}
	})
	printTable(out, l, "Marks", []string{"count"}, stats.Marks, func(row analysis.MarkRow) []string {
		return []string{humanize.Comma(row.Count), qualified(row.Domain, row.Name)}
	})
	printLogs(out, l, stats.Logs)
}

func busyShare(row analysis.DeviceRow) string {
	return words.Percent(float64(row.Busy) / float64(max(row.Span, 1)))
}

// trouble is the calls of one function that went wrong in one way.
type trouble struct {
	call, what string
	count      int64
}

// troubles lists unfinished calls first, as they are where a program died.
func troubles(calls []analysis.CallRow) []trouble {
	var unfinished, failures []trouble
	for _, call := range calls {
		if call.Unfinished > 0 {
			unfinished = append(unfinished, trouble{call.Name, "never returned", call.Unfinished})
		}
		for _, name := range slices.Sorted(maps.Keys(call.ErrorNames)) {
			failures = append(failures, trouble{call.Name, name, call.ErrorNames[name]})
		}
	}
	return append(unfinished, failures...)
}

func firstRows[Row any](rows []Row, l layout) []Row {
	if l.rows == 0 {
		return rows
	}
	return rows[:min(len(rows), l.rows)]
}

func printRemainder(out io.Writer, hidden int) {
	if hidden > 0 {
		fmt.Fprintf(out, "  and %s more; --top 0 shows all\n", humanize.Comma(int64(hidden)))
	}
}

// printTable aligns figures to the right and puts the name last, where its length harms nothing.
// A column that is empty in every row is left out.
func printTable[Row any](out io.Writer, l layout, title string, headings []string, rows []Row, cells func(Row) []string) {
	if len(rows) == 0 {
		return
	}
	lines, widths := [][]string{append(slices.Clone(headings), "name")}, make([]int, len(headings))
	for _, row := range firstRows(rows, l) {
		line := cells(row)
		lines = append(lines, line)
		for column, heading := range headings {
			if line[column] != "" {
				widths[column] = max(widths[column], len(heading), utf8.RuneCountInString(line[column]))
			}
		}
	}
	fmt.Fprintf(out, "\n%s\n", title)
	for _, line := range lines {
		var figures string
		for column, width := range widths {
			if width > 0 {
				figures += fmt.Sprintf("  %*s", width, line[column])
			}
		}
		fmt.Fprintf(out, "%s  %s\n", figures, words.Shorten(line[len(headings)], max(l.width-utf8.RuneCountInString(figures)-2, narrowestName)))
	}
	printRemainder(out, len(rows)-(len(lines)-1))
}

func printLogs(out io.Writer, l layout, logs []analysis.LogRow) {
	shown := firstRows(logs, l)
	for _, log := range shown {
		fmt.Fprintf(out, "\nLog: %s, %s\n", words.Printable(log.Name), words.Counted(log.Count, "time"))
		for line := range strings.Lines(strings.TrimSpace(log.Text)) {
			fmt.Fprintf(out, "  %s\n", words.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  ")))
		}
	}
	printRemainder(out, len(logs)-len(shown))
}
