package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gpuscope/gpuscope/report"
)

// Tally sums the events of any number of reports, in memory that does not grow with their calls or work.
type Tally struct {
	Filter Filter
	// SkipRangeGPU leaves RangeRow.GPU at 0, which saves holding every range in memory.
	SkipRangeGPU bool

	reports int
	stats   Stats
	rows    map[rowKey]*rowSum
	gpuTime map[rangeName]int64
}

type rowKey struct {
	kind         report.Kind
	domain, name string
}

type rowSum struct {
	durations
	errors               map[string]int64
	bytes, pageableBytes uint64
	frees                int64
	freedBytes           uint64
}

func keyOf(op *report.Op) rowKey {
	switch op.Kind {
	case report.Call:
		return rowKey{op.Kind, op.Domain, op.Name}
	case report.Range, report.Mark, report.Log:
		return rowKey{op.Kind, op.Detail, op.Name}
	case report.Fill:
		return rowKey{kind: report.Copy, name: op.Name}
	case report.Free:
		return rowKey{kind: report.Alloc, name: op.Name}
	default:
		return rowKey{kind: op.Kind, name: op.Name}
	}
}

type deviceKey struct {
	process uint32
	device  string
}

// opTally is what is decided once for an op, and what its events in one batch add up to.
type opTally struct {
	row    *rowSum // nil if the filter rejects the op
	ranges *rangeList
	device *Occupancy
	isWork bool
	count  int64
	bytes  uint64
}

// scanner walks one report.
type scanner struct {
	*Tally
	index   *rangeIndex
	gpuTime []int64 // by the index's names
	devices map[deviceKey]*Occupancy
	ops     []opTally
	open    []int32
}

func (t *Tally) scan(reader *report.Reader) (err error) {
	if t.rows == nil {
		t.rows, t.gpuTime = map[rowKey]*rowSum{}, map[rangeName]int64{}
	}
	s := scanner{Tally: t, index: new(rangeIndex), devices: map[deviceKey]*Occupancy{}}
	if !t.SkipRangeGPU || t.Filter.Range != "" {
		if s.index, err = indexRanges(reader); err != nil {
			return err
		}
	}
	s.gpuTime = make([]int64, len(s.index.names))

	groups := t.Filter.groups(reader)
	next := 1
	for batch, err := range reader.Read(groups) {
		if err != nil {
			return err
		}
		s.add(batch)
		settled := int64(math.MaxInt64)
		if next < len(groups) {
			settled = reader.Groups[groups[next]].Earliest
		}
		for _, device := range s.devices {
			device.Settle(settled)
		}
		next++
	}
	for i, name := range s.index.names {
		t.gpuTime[name] += s.gpuTime[i]
	}
	s.listDevices(reader.Run.Processes)
	return nil
}

// groups lists the row groups that may hold a match, earliest first.
func (f *Filter) groups(reader *report.Reader) []int {
	var groups []int
	for i, group := range reader.Groups {
		if (f.From == 0 || group.Latest >= f.From) && (f.To == 0 || group.Earliest < f.To) {
			groups = append(groups, i)
		}
	}
	slices.SortFunc(groups, func(a, b int) int { return cmp.Compare(reader.Groups[a].Earliest, reader.Groups[b].Earliest) })
	return groups
}

func (s *scanner) prepare(op *report.Op) opTally {
	filter := &s.Filter
	if len(filter.Processes) > 0 && !slices.Contains(filter.Processes, op.Process) {
		return opTally{}
	}
	tally := opTally{ranges: s.index.rangesOver(op), isWork: op.Kind.IsDeviceWork()}
	if filter.Name != nil && !filter.Name.MatchString(op.Name) {
		return tally // a range that matches still gets this work's time
	}
	tally.row = entry(s.rows, keyOf(op))
	if tally.isWork && op.Device != "" {
		tally.device = entry(s.devices, deviceKey{op.Process, op.Device})
	}
	return tally
}

func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

func (s *scanner) add(batch *report.Batch) {
	s.ops = s.ops[:0]
	for i := range batch.Ops {
		s.ops = append(s.ops, s.prepare(&batch.Ops[i]))
	}
	filter := &s.Filter
	for i := range batch.Events {
		event := &batch.Events[i]
		op := &s.ops[event.Op]
		if filter.From != 0 && event.Start < filter.From || filter.To != 0 && event.Start >= filter.To {
			continue
		}
		if (filter.Range != "" || op.isWork && op.ranges != nil) && !s.placeInRanges(op, event) || op.row == nil {
			continue
		}
		op.row.add(event.Duration)
		op.count++
		op.bytes += event.Bytes
		if op.device != nil && event.Duration != report.Unknown {
			op.device.Add(event.Start, event.End())
		}
	}
	for i, tally := range s.ops {
		if tally.count > 0 {
			s.stats.Matched += tally.count
			tally.row.addTotals(&batch.Ops[i], tally.count, tally.bytes)
		}
	}
}

// placeInRanges credits device work to its ranges, and reports whether the event passes Filter.Range.
func (s *scanner) placeInRanges(op *opTally, event *report.Event) bool {
	time := event.Start
	if event.Issued != report.Unknown {
		time = event.Issued
	}
	s.open = op.ranges.appendOpen(s.open[:0], time)
	if s.Filter.Range != "" && !slices.ContainsFunc(s.open, func(name int32) bool { return s.index.names[name].name == s.Filter.Range }) {
		return false
	}
	if op.isWork {
		for _, name := range s.open {
			s.gpuTime[name] += event.End() - event.Start
		}
	}
	return true
}

func (r *rowSum) addTotals(op *report.Op, count int64, bytes uint64) {
	r.bytes += bytes
	if op.Detail == "pageable" {
		r.pageableBytes += bytes
	}
	if op.Kind == report.Free {
		r.frees, r.freedBytes = r.frees+count, r.freedBytes+bytes
	}
	if op.Error != "" {
		if r.errors == nil {
			r.errors = map[string]int64{}
		}
		r.errors[op.Error] += count
	}
}

func (s *scanner) listDevices(processes []report.Process) {
	names := map[deviceKey]string{}
	for _, process := range processes {
		for device, name := range process.Devices {
			names[deviceKey{process.ID, device}] = name
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.devices), func(a, b deviceKey) int {
		return cmp.Or(cmp.Compare(a.process, b.process), cmp.Compare(a.device, b.device))
	}) {
		if device := s.devices[key]; device.started {
			busy, span := device.Busy()
			s.stats.Devices = append(s.stats.Devices, DeviceRow{key.process, key.device, names[key], busy, span})
		}
	}
}
