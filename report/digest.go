package report

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Class says which of a thread's or a stream's lanes an event is drawn in.
type Class string

// The classes of lane.
const (
	Annotations Class = "annotations"
	Calls       Class = "calls"
	Work        Class = "work"
	Memory      Class = "memory"
	Readings    Class = "readings"
	Others      Class = "others"
)

var classes = map[Kind]Class{Range: Annotations, Mark: Annotations, Log: Annotations, Frame: Annotations, Call: Calls,
	Kernel: Work, Copy: Work, Fill: Work, Alloc: Memory, Free: Memory, Counter: Readings}

// Lane is one row of a timeline. It belongs to a device's stream, or with no device, to a thread.
type Lane struct {
	Class                   Class
	Host, Device            string
	Process, Thread, Stream uint32
	Name                    string // of a counter, or of memory that is on no device
}

// LaneOf returns the lane of an op's events.
func LaneOf(op *Op) Lane {
	lane := Lane{Class: cmp.Or(classes[op.Kind], Others), Host: op.Host, Process: op.Process, Device: op.Device, Stream: op.Stream}
	if op.Device == "" {
		lane.Thread, lane.Stream = op.Thread, 0
	}
	if lane.Class == Readings || lane.Class == Memory && op.Device == "" {
		lane.Name = op.Name
	}
	return lane
}

// Label is what the events of a Total have in common, apart from their lane.
type Label struct {
	Kind                Kind
	Domain, Name, Error string
	Detail              string // of copies, ranges and marks only
	Thread              uint32
	Unfinished          bool
}

// LabelOf returns the label of an op's events.
func LabelOf(op *Op) Label {
	label := Label{Kind: op.Kind, Domain: op.Domain, Name: op.Name, Error: op.Error, Thread: op.Thread, Unfinished: op.Unfinished}
	if op.Kind == Copy || op.Kind == Range || op.Kind == Mark {
		label.Detail = op.Detail
	}
	return label
}

// Total sums the events of one label in one lane.
type Total struct {
	*Label                                     // shared among a report's digests: do not change it
	Lane                                   int // index into Digest.Lanes
	Count, Timed, Duration, Longest, Bytes int64
}

// OtherNames replaces the names of the briefest events, where a row group has too many to list.
const OtherNames = "(other names)"

// Digest sums up a row group, in a few thousandths of its size. A viewer opens a report by reading these.
type Digest struct {
	Lanes    []Lane
	Totals   []Total
	Outlines [][]Block // coarse, by lane; Reader.Outlines has finer ones
}

const (
	maxTotals = 1024
	// The lanes of a group share this many buckets for their fine outlines, within the bounds.
	groupBuckets, fewestBuckets, mostBuckets = 8192, 8, 1024
	// A coarse outline's buckets are 1<<coarseShift times as long.
	coarseShift = 5
)

// digest makes the digest and the fine outlines of events that lie in the file in the given order.
func digest(ops []Op, events []Event, order []int32) (d Digest, fine [][]Block) {
	sums := make([]opSum, len(ops))
	for i := range events {
		sums[events[i].Op].add(&events[i])
	}
	totalOf, spans := d.listTotals(ops, sums)

	outlines := make([]Outline, len(d.Lanes))
	buckets := min(max(groupBuckets/len(d.Lanes), fewestBuckets), mostBuckets)
	for lane, span := range spans {
		if span.count > int64(buckets) {
			outlines[lane].Shift = bits.Len64(uint64(span.last-span.first) / uint64(buckets))
		}
	}
	for row, index := range order {
		event := &events[index]
		block := BlockOf(&ops[event.Op], event)
		block.Row, block.Name = int64(row), totalOf[event.Op]
		outlines[d.Totals[block.Name].Lane].Add(&block)
	}
	for lane, span := range spans {
		coarse := Outline{Shift: bits.Len64(uint64(span.last-span.first)/uint64(buckets)) + coarseShift}
		for i := range outlines[lane].Blocks {
			coarse.Add(&outlines[lane].Blocks[i])
		}
		d.Outlines, fine = append(d.Outlines, coarse.Blocks), append(fine, outlines[lane].Blocks)
	}
	return d, fine
}

type opSum struct {
	count, timed, duration, longest, bytes int64
	first, last                            int64 // starts
}

func (s *opSum) add(event *Event) {
	if s.count == 0 {
		s.first, s.last = event.Start, event.Start
	}
	s.count, s.bytes, s.first, s.last = s.count+1, s.bytes+int64(event.Bytes), min(s.first, event.Start), max(s.last, event.Start)
	if event.Duration != Unknown {
		s.timed, s.duration, s.longest = s.timed+1, s.duration+event.Duration, max(s.longest, event.Duration)
	}
}

// listTotals fills in Lanes and Totals. It returns each op's total, and each lane's count and span.
func (d *Digest) listTotals(ops []Op, sums []opSum) (totalOf []int32, spans []opSum) {
	longestFirst := make([]int, 0, len(ops))
	for op := range ops {
		if sums[op].count > 0 {
			longestFirst = append(longestFirst, op)
		}
	}
	slices.SortStableFunc(longestFirst, func(a, b int) int { return cmp.Compare(sums[b].longest, sums[a].longest) })

	totalOf = make([]int32, len(ops))
	type totalKey struct {
		Label
		Lane int
	}
	lanes, totals := map[Lane]int{}, map[totalKey]int{}
	for _, op := range longestFirst {
		lane, sum := LaneOf(&ops[op]), &sums[op]
		if _, known := lanes[lane]; !known {
			lanes[lane], d.Lanes = len(d.Lanes), append(d.Lanes, lane)
			spans = append(spans, opSum{first: math.MaxInt64, last: math.MinInt64})
		}
		key := totalKey{LabelOf(&ops[op]), lanes[lane]}
		if _, known := totals[key]; !known && len(totals) >= maxTotals && key.Kind != Call {
			key.Name = OtherNames
		}
		if _, known := totals[key]; !known {
			totals[key], d.Totals = len(d.Totals), append(d.Totals, Total{Label: new(key.Label), Lane: key.Lane})
		}
		totalOf[op] = int32(totals[key])
		t, span := &d.Totals[totals[key]], &spans[key.Lane]
		t.Count, t.Timed, t.Duration, t.Longest, t.Bytes = t.Count+sum.count, t.Timed+sum.timed, t.Duration+sum.duration, max(t.Longest, sum.longest), t.Bytes+sum.bytes
		span.count, span.first, span.last = span.count+sum.count, min(span.first, sum.first), max(span.last, sum.last)
	}
	return totalOf, spans
}
