package analysis

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/gpuscope/gpuscope/report"
)

// rangeName identifies the ranges that are summed together.
type rangeName struct{ domain, name string }

// scope is a thread, or with thread 0, all of a process's threads.
type scope struct {
	host            string
	process, thread uint32
}

type openRange struct {
	interval
	name int32 // index into rangeIndex.names
	// outer is the last earlier range that is still open when this one starts, or -1.
	outer int32
}

// rangeIndex tells which annotated ranges were open on a thread at a time.
type rangeIndex struct {
	names  []rangeName
	scopes map[scope]*rangeList
}

type rangeList struct{ ranges []openRange }

func indexRanges(reader *report.Reader) (*rangeIndex, error) {
	index := &rangeIndex{scopes: map[scope]*rangeList{}}
	numbers := map[rangeName]int32{}
	for batch, err := range reader.Read(reader.GroupsWith(report.Range)) {
		if err != nil {
			return nil, err
		}
		for i := range batch.Events {
			event := &batch.Events[i]
			op := &batch.Ops[event.Op]
			if op.Kind != report.Range {
				continue
			}
			name := rangeName{op.Detail, op.Name}
			if _, known := numbers[name]; !known {
				numbers[name] = int32(len(index.names))
				index.names = append(index.names, name)
			}
			entry := openRange{interval: interval{event.Start, event.End()}, name: numbers[name]}
			if op.Unfinished {
				entry.end = math.MaxInt64
			}
			index.add(scope{op.Host, op.Process, op.Thread}, entry)
			index.add(scope{op.Host, op.Process, 0}, entry)
		}
	}
	for _, list := range index.scopes {
		list.link()
	}
	return index, nil
}

func (x *rangeIndex) add(where scope, entry openRange) {
	if x.scopes[where] == nil {
		x.scopes[where] = new(rangeList)
	}
	x.scopes[where].ranges = append(x.scopes[where].ranges, entry)
}

// rangesOver returns the ranges that an op's events can fall in, or nil. A thread that has no ranges of
// its own works for its whole process: PyTorch runs the backward pass of a "step" on such a thread.
func (x *rangeIndex) rangesOver(op *report.Op) *rangeList {
	return cmp.Or(x.scopes[scope{op.Host, op.Process, op.Thread}], x.scopes[scope{op.Host, op.Process, 0}])
}

func (l *rangeList) link() {
	slices.SortFunc(l.ranges, func(a, b openRange) int { return cmp.Compare(a.start, b.start) })
	for i := range l.ranges {
		outer := int32(i - 1)
		for outer >= 0 && l.ranges[outer].end < l.ranges[i].start {
			outer = l.ranges[outer].outer
		}
		l.ranges[i].outer = outer
	}
}

// appendOpen adds the name of each range that is open at the time, once.
func (l *rangeList) appendOpen(names []int32, time int64) []int32 {
	if l == nil {
		return names
	}
	last := sort.Search(len(l.ranges), func(i int) bool { return l.ranges[i].start > time }) - 1
	for i := int32(last); i >= 0; i = l.ranges[i].outer {
		if entry := &l.ranges[i]; entry.end >= time {
			names = append(names, entry.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
