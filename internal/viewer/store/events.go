package store

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"sort"
	"sync"

	"github.com/gpuscope/gpuscope/report"
)

// Outlines returns a group's fine outlines, by its digest's lanes. They are shared: do not change them.
func (s *Store) Outlines(number int) ([][]report.Block, error) {
	if outlines, cached := s.outlines.Get(number); cached {
		return outlines, nil
	}
	group := &s.Groups[number]
	outlines, err := s.Sources[group.Source].Outlines(group.index, group.Digest)
	if err != nil {
		return nil, err
	}
	s.place(number, outlines)
	s.outlines.Add(number, outlines)
	return outlines, nil
}

// Decoded is a group's events, on the store's clock.
type Decoded struct {
	report.Batch
	Group int
	Lanes []int // each op's index into Store.Lanes

	rows map[int]rowSpan // by lane, from Decode only
}

type rowSpan struct{ first, end int }

func (d *Decoded) indexRows() {
	byOp := make([]rowSpan, len(d.Ops))
	for row := range d.Events {
		span := &byOp[d.Events[row].Op]
		if span.end == 0 {
			span.first = row
		}
		span.end = row + 1
	}
	d.rows = map[int]rowSpan{}
	for op, span := range byOp {
		if known, ok := d.rows[d.Lanes[op]]; ok {
			span = rowSpan{min(span.first, known.first), max(span.end, known.end)}
		}
		d.rows[d.Lanes[op]] = span
	}
}

// From yields the rows of a lane's events that start at or after a time, in order. It needs a group from Decode.
func (d *Decoded) From(lane int, start int64) iter.Seq[int] {
	return func(yield func(int) bool) {
		// The rows between belong to the same thread or stream, so they are in order of start too.
		span := d.rows[lane]
		first := span.first + sort.Search(span.end-span.first, func(i int) bool { return d.Events[span.first+i].Start >= start })
		for row := first; row < span.end; row++ {
			if d.Lanes[d.Events[row].Op] == lane && !yield(row) {
				return
			}
		}
	}
}

func (s *Store) read(number int, into *Decoded) error {
	group := &s.Groups[number]
	source := &s.Sources[group.Source]
	if err := source.ReadGroup(group.index, &into.Batch); err != nil {
		return err
	}
	into.Group, into.Lanes = number, into.Lanes[:0]
	for i := range into.Ops {
		lane := slices.Index(group.Lanes, report.LaneOf(&into.Ops[i]))
		if lane < 0 {
			return report.ErrDamaged
		}
		into.Lanes = append(into.Lanes, group.LaneIDs[lane])
	}
	for i := 0; source.Offset != 0 && i < len(into.Events); i++ {
		event := &into.Events[i]
		if event.Start += source.Offset; event.Issued != report.Unknown {
			event.Issued += source.Offset
		}
	}
	return nil
}

// Decode returns a group's events, and keeps them for a while. They are shared: do not change them.
func (s *Store) Decode(group int) (*Decoded, error) {
	if decoded, cached := s.decoded.Get(group); cached {
		return decoded, nil
	}
	decoded := new(Decoded)
	if err := s.read(group, decoded); err != nil {
		return nil, err
	}
	decoded.indexRows()
	s.decoded.Add(group, decoded)
	return decoded, nil
}

// IsDecoded reports whether Decode would return at once.
func (s *Store) IsDecoded(group int) bool { return s.decoded.Contains(group) }

// ErrNoEvent means that an id is not of these reports.
var ErrNoEvent = errors.New("there is no such event; the link may be for another report")

// Find returns an event's group and its row there.
func (s *Store) Find(id int64) (decoded *Decoded, row int, err error) {
	if id < 0 || GroupOf(id) >= len(s.Groups) {
		return nil, 0, ErrNoEvent
	}
	if decoded, err = s.Decode(GroupOf(id)); err != nil {
		return nil, 0, err
	}
	if row = int(id & (1<<rowBits - 1)); row >= len(decoded.Events) {
		return nil, 0, ErrNoEvent
	}
	return decoded, row, nil
}

// maxScanners bounds a scan's memory, at a group for each.
const maxScanners = 4

var scratch = sync.Pool{New: func() any { return new(Decoded) }}

// Scan visits groups in the given order, decoding ahead on other cores. It leaves Decode's cache alone, and
// what it passes is valid only during the visit. It stops at an error, or when the context ends.
func (s *Store) Scan(ctx context.Context, groups []int, visit func(*Decoded) error) error {
	type result struct {
		*Decoded
		err error
	}
	ahead, started := min(runtime.GOMAXPROCS(0), maxScanners), 0
	var results []chan result
	for range groups {
		for ; started < len(groups) && len(results) < ahead; started++ {
			ready := make(chan result, 1)
			results = append(results, ready)
			go func(group int) {
				decoded := scratch.Get().(*Decoded)
				ready <- result{decoded, s.read(group, decoded)}
			}(groups[started])
		}
		next := <-results[0]
		if err := errors.Join(next.err, ctx.Err()); err != nil {
			return err
		}
		if err := visit(next.Decoded); err != nil {
			return err
		}
		scratch.Put(next.Decoded)
		results = results[1:]
	}
	return nil
}
