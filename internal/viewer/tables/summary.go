package tables

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// Summary is an update of the summary page.
type Summary struct {
	// Progress is 1 in the last update. Until then, the devices' work is taken not to overlap.
	Progress  float64                `json:"progress"`
	Findings  []analysis.Finding     `json:"findings"`
	Devices   []DeviceUse            `json:"devices"`
	Kernels   []analysis.KernelRow   `json:"kernels"`
	Transfers []analysis.TransferRow `json:"transfers"`
	Calls     []analysis.CallRow     `json:"calls"`
}

// DeviceUse splits a device's busy time.
type DeviceUse struct {
	analysis.DeviceRow
	// Computing is when a kernel ran. For the rest of Busy, the device only copied.
	Computing int64 `json:"computing_ns"`
}

const summaryRows = 8

// Summariser remembers the summary once it is exact.
type Summariser struct {
	Store *store.Store

	lock  sync.Mutex
	final *Summary
}

type deviceUse struct {
	DeviceUse
	first, last  int64
	all, kernels analysis.Occupancy
}

// Summarise publishes an estimate at once, and then the exact figures.
func (z *Summariser) Summarise(ctx context.Context, publish func(*Summary) error) error {
	z.lock.Lock()
	defer z.lock.Unlock()
	if z.final != nil {
		return publish(z.final)
	}
	s := z.Store
	stats := totals(s)
	devices, byLane := estimateDevices(s)
	groups := slices.DeleteFunc(s.ByStart(), func(group int) bool {
		return !slices.ContainsFunc(s.Groups[group].LaneIDs, func(lane int) bool { return byLane[lane] != nil })
	})
	var pace store.Pace
	done := 0
	err := s.Scan(ctx, groups, func(decoded *store.Decoded) error {
		if len(groups) > 4 && pace.Due() {
			if err := publish(summary(stats, devices, float64(done)/float64(len(groups)))); err != nil {
				return err
			}
		}
		settled := int64(math.MaxInt64)
		if done++; done < len(groups) {
			settled = s.Groups[groups[done]].Earliest
		}
		occupy(decoded, byLane)
		for _, device := range devices {
			device.all.Settle(settled)
			device.kernels.Settle(settled)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, device := range devices {
		device.Busy, device.Span = device.all.Busy()
		device.Computing, _ = device.kernels.Busy()
	}
	z.final = summary(stats, devices, 1)
	return publish(z.final)
}

func occupy(decoded *store.Decoded, byLane []*deviceUse) {
	for i := range decoded.Events {
		event := &decoded.Events[i]
		if device := byLane[decoded.Lanes[event.Op]]; device != nil && event.Duration != report.Unknown {
			device.all.Add(event.Start, event.End())
			if decoded.Ops[event.Op].Kind == report.Kernel {
				device.kernels.Add(event.Start, event.End())
			}
		}
	}
}

func estimateDevices(s *store.Store) (devices, byLane []*deviceUse) {
	type key struct {
		source  int
		process uint32
		device  string
	}
	known, byLane := map[key]*deviceUse{}, make([]*deviceUse, len(s.Lanes))
	for id := range s.Lanes {
		lane := &s.Lanes[id]
		if lane.Class != report.Work || lane.Device == "" {
			continue
		}
		k := key{lane.Source, lane.Process, lane.Device}
		if known[k] == nil {
			known[k] = &deviceUse{first: math.MaxInt64, last: math.MinInt64}
			known[k].DeviceRow = analysis.DeviceRow{Process: lane.Process, Device: lane.Device, Name: s.Process(lane).Devices[lane.Device]}
			devices = append(devices, known[k])
		}
		device := known[k]
		byLane[id] = device
		for _, piece := range lane.Pieces {
			device.first, device.last = min(device.first, piece.Whole.Start), max(device.last, piece.Whole.End)
			device.Span = device.last - device.first
			for _, total := range s.Groups[piece.Group].Totals {
				if total.Lane == piece.Lane && total.Kind == report.Kernel {
					device.Computing += total.Duration
				}
			}
			device.Busy += piece.Whole.Busy
		}
	}
	for _, device := range devices {
		device.Busy, device.Computing = min(device.Busy, device.Span), min(device.Computing, device.Span)
	}
	slices.SortStableFunc(devices, func(a, b *deviceUse) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Device, b.Device))
	})
	return devices, byLane
}

// totals gives the tables of `stats` from the digests, without their quantiles.
func totals(s *store.Store) *analysis.Stats {
	kernels, transfers, calls := map[string]analysis.KernelRow{}, map[string]analysis.TransferRow{}, map[string]analysis.CallRow{}
	for _, group := range s.Groups {
		for i := range group.Totals {
			total := &group.Totals[i]
			plus := func(t analysis.Timing) analysis.Timing {
				return analysis.Timing{Count: t.Count + total.Count, Timed: t.Timed + total.Timed, Total: t.Total + total.Duration}
			}
			switch name := total.Name; total.Kind {
			case report.Kernel:
				kernels[name] = analysis.KernelRow{Name: name, Timing: plus(kernels[name].Timing)}
			case report.Copy, report.Fill:
				row := transfers[name]
				if total.Detail == "pageable" {
					row.PageableBytes += uint64(total.Bytes)
				}
				row.Name, row.Timing, row.Bytes = name, plus(row.Timing), row.Bytes+uint64(total.Bytes)
				transfers[name] = row
			case report.Call:
				row, known := calls[name]
				if !known {
					row = analysis.CallRow{Domain: total.Domain, Name: name, ErrorNames: map[string]int64{}}
				}
				if total.Error != "" {
					row.Errors += total.Count
					row.ErrorNames[total.Error] += total.Count
				}
				row.Timing, row.Unfinished = plus(row.Timing), row.Unfinished+total.Count-total.Timed
				calls[name] = row
			}
		}
	}
	stats := &analysis.Stats{
		Kernels:   ranked(kernels, func(row *analysis.KernelRow) *analysis.Timing { return &row.Timing }),
		Transfers: ranked(transfers, func(row *analysis.TransferRow) *analysis.Timing { return &row.Timing }),
		Calls:     ranked(calls, func(row *analysis.CallRow) *analysis.Timing { return &row.Timing }),
	}
	for _, source := range s.Sources {
		if exit := source.Run.Exit; exit != nil && (stats.Exit == nil || stats.Exit.Signal == "") {
			stats.Exit = exit
		}
	}
	return stats
}

func ranked[Row any](byName map[string]Row, timing func(*Row) *analysis.Timing) []Row {
	rows, all := make([]Row, 0, len(byName)), int64(0)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rows = append(rows, byName[name])
		all += timing(&rows[len(rows)-1]).Total
	}
	for i := range rows {
		timing(&rows[i]).Share = float64(timing(&rows[i]).Total) / float64(max(all, 1))
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(timing(&b).Total, timing(&a).Total) })
	return rows
}

func summary(stats *analysis.Stats, devices []*deviceUse, progress float64) *Summary {
	page := &Summary{Progress: progress, Devices: []DeviceUse{}, Kernels: top(stats.Kernels), Transfers: top(stats.Transfers), Calls: top(stats.Calls)}
	stats.Devices = nil
	for _, device := range devices {
		if device.Span > 0 {
			page.Devices, stats.Devices = append(page.Devices, device.DeviceUse), append(stats.Devices, device.DeviceRow)
		}
	}
	page.Findings = analysis.Findings(stats)
	return page
}

func top[Row any](rows []Row) []Row { return rows[:min(len(rows), summaryRows)] }
