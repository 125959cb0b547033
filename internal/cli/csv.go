package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/words"
)

var csvHeadings = []string{"table", "domain", "name", "count", "timed", "total_ns", "share", "mean_ns", "median_ns",
	"p99_ns", "max_ns", "errors", "bytes", "gpu_ns"}

// printCSV writes the timed tables as one, with a column that says which each row is from.
func printCSV(out io.Writer, stats *analysis.Stats) error {
	records := [][]string{csvHeadings}
	add := func(table, domain, name string, timing analysis.Timing, failures, bytes, gpu any) {
		figures := []any{"", "", "", "", "", ""}
		if timing.Spread != nil {
			figures = []any{timing.Total, strconv.FormatFloat(timing.Share, 'f', 6, 64), timing.Mean, timing.Median, timing.P99, timing.Max}
		}
		record := []string{table, words.Inert(domain), words.Inert(name), fmt.Sprint(timing.Count), fmt.Sprint(timing.Timed)}
		for _, figure := range append(figures, failures, bytes, gpu) {
			record = append(record, fmt.Sprint(figure))
		}
		records = append(records, record)
	}
	for _, row := range stats.Kernels {
		add("kernels", "", row.Name, row.Timing, "", "", "")
	}
	for _, row := range stats.Transfers {
		add("transfers", "", row.Name, row.Timing, "", row.Bytes, "")
	}
	for _, row := range stats.Ranges {
		add("ranges", row.Domain, row.Name, row.Timing, "", "", row.GPU)
	}
	for _, row := range stats.Calls {
		add("calls", row.Domain, row.Name, row.Timing, row.Errors, "", "")
	}
	return csv.NewWriter(out).WriteAll(records)
}
