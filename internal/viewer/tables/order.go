package tables

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// Order is how a flat table is sorted. Ties go by start.
type Order struct {
	Column     string // a key of Columns
	Descending bool
}

// Columns gives the number that each column sorts by. Those that sort by text have none.
var Columns = map[string]func(*report.Op, *report.Event) int64{
	"start":    func(_ *report.Op, e *report.Event) int64 { return e.Start },
	"duration": func(_ *report.Op, e *report.Event) int64 { return e.Duration },
	"bytes":    func(_ *report.Op, e *report.Event) int64 { return int64(e.Bytes) },
	"thread":   func(op *report.Op, _ *report.Event) int64 { return int64(op.Process)<<32 | int64(op.Thread) },
	"stream":   func(op *report.Op, _ *report.Event) int64 { return int64(op.Process)<<32 | int64(op.Stream) },
	"name":     nil,
	"error":    nil,
}

// entry is an event with all that its row shows, so that a page of rows needs no decoding.
type entry struct {
	key, start, id  int64
	duration, bytes int64
	op              *report.Op
}

func (o Order) compare(a, b *entry) int {
	var order int
	switch {
	case a.key != b.key:
		order = cmp.Compare(a.key, b.key)
	case a.op == b.op:
	case o.Column == "name":
		order = strings.Compare(a.op.Name, b.op.Name)
	case o.Column == "error":
		order = strings.Compare(a.op.Error, b.op.Error)
	}
	if o.Descending {
		order = -order
	}
	if order != 0 {
		return order
	}
	if a.start != b.start {
		return cmp.Compare(a.start, b.start)
	}
	return cmp.Compare(a.id, b.id)
}

func (o Order) sort(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int { return o.compare(&a, &b) })
}

// likeliestFirst orders groups so that the first rows of the table tend to be found early.
func (o Order) likeliestFirst(s *sieve) []int {
	groups := s.groups()
	if !o.Descending || o.Column != "duration" && o.Column != "start" {
		return groups
	}
	greatest := map[int]int64{}
	for _, group := range groups {
		for total := range s.totals(group) {
			greatest[group] = max(greatest[group], total.Longest)
		}
		if o.Column == "start" {
			greatest[group] = s.store.Groups[group].Latest
		}
	}
	slices.SortStableFunc(groups, func(a, b int) int { return cmp.Compare(greatest[b], greatest[a]) })
	return groups
}

// entries yields the events that pass. Their ops are copies, which outlive the visit.
func (o Order) entries(s *sieve, decoded *store.Decoded, kept map[report.Op]*report.Op) func(func(*entry) bool) {
	return func(yield func(*entry) bool) {
		key, ops := Columns[o.Column], make([]*report.Op, len(decoded.Ops))
		var e entry
		for row, event := range s.matches(decoded) {
			if ops[event.Op] == nil {
				ops[event.Op] = keep(kept, decoded.Ops[event.Op])
			}
			e = entry{0, event.Start, store.ID(decoded.Group, row), event.Duration, int64(event.Bytes), ops[event.Op]}
			if key != nil {
				e.key = key(e.op, event)
			}
			if !yield(&e) {
				return
			}
		}
	}
}

const maxSharedOps = 1 << 13

// keep shares one copy of an op among groups, which saves memory and makes most comparisons of names free.
func keep(kept map[report.Op]*report.Op, op report.Op) *report.Op {
	if len(kept) >= maxSharedOps {
		clear(kept)
	}
	if kept[op] == nil {
		kept[op] = new(op)
	}
	return kept[op]
}

// least keeps the first entries, in order, of all that it is offered.
type least struct {
	Order
	limit   int
	entries []entry
	sorted  int // entries[:sorted] are in order
}

func (l *least) offer(e *entry) {
	if l.sorted == l.limit && l.compare(e, &l.entries[l.limit-1]) > 0 {
		return
	}
	if l.entries = append(l.entries, *e); len(l.entries) == l.limit+l.limit/2 {
		l.settle()
	}
}

func (l *least) settle() []entry {
	if l.sorted < len(l.entries) {
		l.sort(l.entries)
		l.sorted = min(len(l.entries), l.limit)
		l.entries = l.entries[:l.sorted]
	}
	return l.entries
}
