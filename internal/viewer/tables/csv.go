package tables

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

func orEmpty(number *int64) string {
	if number == nil {
		return ""
	}
	return whole(*number)
}

func whole[T int64 | uint32](number T) string { return strconv.FormatInt(int64(number), 10) }

// WriteSums writes a grouped table as CSV.
func WriteSums(ctx context.Context, out io.Writer, s *store.Store, filter Filter) error {
	return Group(ctx, s, filter, func(sums *Sums) error {
		if sums.Progress < 1 {
			return nil
		}
		records := [][]string{{"kind", "name", "count", "timed", "total_ns", "median_ns", "p99_ns", "max_ns", "bytes", "errors"}}
		for _, sum := range sums.Rows {
			total, longest := &sum.Total, &sum.Max
			if sum.Timed == 0 {
				total, longest = nil, nil
			}
			records = append(records, []string{words.Inert(string(sum.Kind)), words.Inert(sum.Name), whole(sum.Count), whole(sum.Timed), orEmpty(total),
				orEmpty(sum.Median), orEmpty(sum.P99), orEmpty(longest), whole(sum.Bytes), whole(sum.Errors)})
		}
		return csv.NewWriter(out).WriteAll(records)
	})
}

// WriteRows writes a flat table as CSV. It is sorted in runs of a window's size, which for most tables is all.
func WriteRows(ctx context.Context, out io.Writer, s *store.Store, filter Filter, order Order) error {
	writer, sieve, ops := csv.NewWriter(out), newSieve(s, filter), map[report.Op]*report.Op{}
	_ = writer.Write([]string{"start_ns", "duration_ns", "bytes", "kind", "name", "detail", "pid", "tid", "device", "stream", "error", "grid", "block"}) // Error tells
	var run []entry
	flush := func() error {
		order.sort(run)
		cells := map[*report.Op][]string{}
		for i := range run {
			row := run[i].row()
			if cells[run[i].op] == nil {
				cells[run[i].op] = opCells(&row)
			}
			_ = writer.Write(append([]string{whole(row.Start), orEmpty(row.Duration), whole(row.Bytes)}, cells[run[i].op]...))
		}
		run = run[:0]
		writer.Flush()
		return writer.Error()
	}
	err := s.Scan(ctx, sieve.groups(), func(decoded *store.Decoded) error {
		if len(run) >= defaultSizes.window {
			if err := flush(); err != nil {
				return err
			}
		}
		for e := range order.entries(sieve, decoded, ops) {
			run = append(run, *e)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func opCells(row *Row) []string {
	cells := []string{string(row.Kind), row.Name, row.Detail, whole(row.Process), whole(row.Thread), row.Device, whole(row.Stream), row.Error, sizeCell(row.Grid), sizeCell(row.Block)}
	for i := range cells {
		cells[i] = words.Inert(cells[i])
	}
	return cells
}

func sizeCell[T uint32 | uint64](size [3]T) string {
	if size == [3]T{} {
		return ""
	}
	return fmt.Sprintf("%dx%dx%d", size[0], size[1], size[2])
}
