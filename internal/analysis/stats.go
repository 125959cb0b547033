// Package analysis computes statistics over reports.
package analysis

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/gpuscope/gpuscope/report"
)

// Stats is what `gpuscope stats` shows. Each table is sorted by total time, greatest first.
type Stats struct {
	// Exit is of the first report whose program failed, or else of the first. Nil if unknown.
	Exit     *report.Exit `json:"exit"`
	Duration int64        `json:"duration_ns"`
	// Events counts all that the reports hold, and Matched those that passed the filter.
	Events  int64           `json:"events"`
	Matched int64           `json:"matched"`
	Lost    int64           `json:"lost"`
	Notices []report.Notice `json:"notices"`

	Devices     []DeviceRow     `json:"devices"`
	Calls       []CallRow       `json:"calls"`
	Kernels     []KernelRow     `json:"kernels"`
	Transfers   []TransferRow   `json:"transfers"`
	Ranges      []RangeRow      `json:"ranges"`
	Allocations []AllocationRow `json:"allocations"`
	Marks       []MarkRow       `json:"marks"`
	Logs        []LogRow        `json:"logs"`
}

// DeviceRow is one process's use of one device.
type DeviceRow struct {
	Process uint32 `json:"pid"`
	Device  string `json:"device"`
	Name    string `json:"name"`
	Busy    int64  `json:"busy_ns"`
	// Span runs from the start of its first work to the end of its last.
	Span int64 `json:"span_ns"`
}

// CallRow is one API function.
type CallRow struct {
	Domain string `json:"domain"`
	Name   string `json:"name"`
	Timing
	Errors     int64            `json:"errors"`
	ErrorNames map[string]int64 `json:"error_names,omitempty"`
	Unfinished int64            `json:"unfinished"`
}

// KernelRow is the kernels of one name.
type KernelRow struct {
	Name string `json:"name"`
	Timing
}

// TransferRow is the copies in one direction, or the memsets.
type TransferRow struct {
	Name string `json:"name"`
	Timing
	Bytes         uint64 `json:"bytes"`
	PageableBytes uint64 `json:"pageable_bytes"`
}

// RangeRow is the annotated ranges of one name.
type RangeRow struct {
	Domain string `json:"domain,omitempty"`
	Name   string `json:"name"`
	Timing
	// GPU is the total time of the kernels and transfers that were issued inside them.
	GPU        int64 `json:"gpu_ns"`
	Unfinished int64 `json:"unfinished"`
}

// AllocationRow is one kind of memory.
type AllocationRow struct {
	Name       string `json:"name"`
	Count      int64  `json:"count"`
	Bytes      uint64 `json:"bytes"`
	Frees      int64  `json:"frees"`
	FreedBytes uint64 `json:"freed_bytes"`
}

// MarkRow is the marks of one name.
type MarkRow struct {
	Domain string `json:"domain,omitempty"`
	Name   string `json:"name"`
	Count  int64  `json:"count"`
}

// LogRow is one text from a driver.
type LogRow struct {
	Name  string `json:"name"`
	Text  string `json:"text"`
	Count int64  `json:"count"`
}

// Filter picks events. Its zero picks all.
type Filter struct {
	From, To  int64 // by start, in nanoseconds; To is excluded, and 0 for no limit
	Name      *regexp.Regexp
	Processes []uint32
	Range     string // events that happened, or were issued, inside a range of this name
}

// Add takes in one report.
func (t *Tally) Add(reader *report.Reader) error {
	run, stats := &reader.Run, &t.stats
	if t.reports == 0 || run.Exit != nil && run.Exit.Code != 0 && (stats.Exit == nil || stats.Exit.Code == 0) {
		stats.Exit = run.Exit
	}
	t.reports++
	stats.Duration = max(stats.Duration, run.Duration)
	stats.Events += reader.Events()
	stats.Lost += run.Lost
	for _, notice := range run.Notices {
		if !slices.Contains(stats.Notices, notice) {
			stats.Notices = append(stats.Notices, notice)
		}
	}
	return t.scan(reader)
}

// Stats returns the tables for the reports added.
func (t *Tally) Stats() *Stats {
	stats := t.stats
	stats.Notices, stats.Devices = nonNil(stats.Notices), nonNil(stats.Devices)
	stats.Calls = table(t, report.Call, func(key rowKey, sum *rowSum, timing Timing) CallRow {
		row := CallRow{key.domain, key.name, timing, 0, sum.errors, timing.Count - timing.Timed}
		for _, count := range sum.errors {
			row.Errors += count
		}
		return row
	})
	stats.Kernels = table(t, report.Kernel, func(key rowKey, _ *rowSum, timing Timing) KernelRow {
		return KernelRow{key.name, timing}
	})
	stats.Transfers = table(t, report.Copy, func(key rowKey, sum *rowSum, timing Timing) TransferRow {
		return TransferRow{key.name, timing, sum.bytes, sum.pageableBytes}
	})
	stats.Ranges = table(t, report.Range, func(key rowKey, _ *rowSum, timing Timing) RangeRow {
		return RangeRow{key.domain, key.name, timing, t.gpuTime[rangeName{key.domain, key.name}], timing.Count - timing.Timed}
	})
	stats.Allocations = table(t, report.Alloc, func(key rowKey, sum *rowSum, timing Timing) AllocationRow {
		return AllocationRow{key.name, timing.Count - sum.frees, sum.bytes - sum.freedBytes, sum.frees, sum.freedBytes}
	})
	stats.Marks = table(t, report.Mark, func(key rowKey, _ *rowSum, timing Timing) MarkRow {
		return MarkRow{key.domain, key.name, timing.Count}
	})
	stats.Logs = table(t, report.Log, func(key rowKey, _ *rowSum, timing Timing) LogRow {
		return LogRow{key.name, key.domain, timing.Count}
	})
	return &stats
}

func nonNil[T any](rows []T) []T { return append([]T{}, rows...) }

func table[Row any](t *Tally, kind report.Kind, build func(rowKey, *rowSum, Timing) Row) []Row {
	var keys []rowKey
	var total int64
	for key, sum := range t.rows {
		if key.kind == kind && sum.count > 0 {
			keys, total = append(keys, key), total+sum.total
		}
	}
	slices.SortFunc(keys, func(a, b rowKey) int {
		return cmp.Or(cmp.Compare(t.rows[b].total, t.rows[a].total), cmp.Compare(t.rows[b].count, t.rows[a].count),
			cmp.Compare(a.name, b.name), cmp.Compare(a.domain, b.domain))
	})
	rows := make([]Row, len(keys))
	for i, key := range keys {
		timing := t.rows[key].timing()
		if total > 0 {
			timing.Share = float64(timing.Total) / float64(total)
		}
		rows[i] = build(key, t.rows[key], timing)
	}
	return rows
}
