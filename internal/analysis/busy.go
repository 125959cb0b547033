package analysis

import (
	"cmp"
	"slices"
)

type interval struct{ start, end int64 }

// Occupancy measures the union of a device's work, so that overlapping streams count once.
type Occupancy struct {
	unsettled []interval
	busy      int64
	span      interval
	started   bool
}

// Add takes in one piece of work.
func (o *Occupancy) Add(start, end int64) { o.unsettled = append(o.unsettled, interval{start, end}) }

// Busy is how long there was any work, and Span the time from its first start to its last end.
func (o *Occupancy) Busy() (busy, span int64) { return o.busy, o.span.end - o.span.start }

// Settle accounts for the work that began before a time that no work still to come precedes.
func (o *Occupancy) Settle(before int64) {
	slices.SortFunc(o.unsettled, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	done := 0
	for ; done < len(o.unsettled) && o.unsettled[done].start < before; done++ {
		work := o.unsettled[done]
		if !o.started {
			o.started, o.span = true, interval{work.start, work.start}
		}
		o.busy += max(work.end-max(work.start, o.span.end), 0)
		o.span.end = max(o.span.end, work.end)
	}
	o.unsettled = slices.Delete(o.unsettled, 0, done)
}
