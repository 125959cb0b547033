package tables

// A flat table may have more rows than memory could sort, so it is never sorted whole. A first scan, the
// survey, finds its top rows and takes an even sample of all. To reach a deeper row, the sample suggests an
// entry a little before it, and another scan counts what precedes that entry and keeps a window of what
// follows. Both scans carry on where a cancelled request left them, so scrolling does not restart them.

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// sizes are in entries.
type sizes struct{ top, sample, window int }

var defaultSizes = sizes{top: 4096, sample: 1 << 17, window: 1 << 19}

// Lister answers flat tables. It remembers its work on the last one.
type Lister struct {
	store *store.Store
	sizes sizes

	lock sync.Mutex
	last *listing
}

// NewLister returns a lister of the store's events.
func NewLister(s *store.Store) *Lister { return &Lister{store: s, sizes: defaultSizes} }

// Row is one event of a flat table.
type Row struct {
	ID         int64       `json:"id"`
	Kind       report.Kind `json:"kind"`
	Name       string      `json:"name"`
	Detail     string      `json:"detail"`
	Start      int64       `json:"start_ns"`
	Duration   *int64      `json:"duration_ns"`
	Bytes      int64       `json:"bytes"`
	Process    uint32      `json:"pid"`
	Thread     uint32      `json:"tid"`
	Device     string      `json:"device"`
	Stream     uint32      `json:"stream"`
	Error      string      `json:"error"`
	Unfinished bool        `json:"unfinished"`
	Grid       [3]uint64   `json:"grid"`
	Block      [3]uint32   `json:"block"`
}

func (e *entry) row() Row {
	op := e.op
	row := Row{e.id, op.Kind, op.Name, op.Detail, e.start, nil, e.bytes, op.Process, op.Thread, op.Device, op.Stream, op.Error, op.Unfinished, op.Grid, op.Block}
	if e.duration != report.Unknown {
		row.Duration = new(e.duration)
	}
	return row
}

// Page is an update of part of a flat table. Before the last, its rows are the best found so far.
type Page struct {
	Progress float64 `json:"progress"` // 1 in the last update
	Total    int64   `json:"total"`
	Rows     []Row   `json:"rows"`
	Bars     []Bar   `json:"bars"`
}

type listing struct {
	*sieve
	Order
	sizes
	groups []int
	ops    map[report.Op]*report.Op

	total     int64
	surveyed  []extent // one for each of groups so far
	first     least
	stride    int64
	samples   []entry
	durations histogram

	current *window
}

// extent is what a group adds to a table, which lets a window's scan pass over most groups.
type extent struct {
	count       int64
	first, last entry
}

type window struct {
	least
	floor   *entry // nil from the top
	roof    *entry // if not nil, entries after it are not worth sorting
	before  int64  // rows that precede the floor
	pending []int  // groups still to scan
	planned int
}

func (l *Lister) listing(filter Filter, order Order) *listing {
	if l.last != nil && l.last.Filter == filter && l.last.Order == order {
		return l.last
	}
	s := newSieve(l.store, filter)
	l.last = &listing{sieve: s, Order: order, sizes: l.sizes, groups: order.likeliestFirst(s), ops: map[report.Op]*report.Op{},
		first: least{Order: order, limit: l.sizes.top}}
	var most int64
	for _, group := range l.last.groups {
		for total := range s.totals(group) {
			most += total.Count
			if s.isWhole(group) {
				l.last.total += total.Count
			}
		}
	}
	l.last.stride = most/int64(l.sizes.sample) + 1
	return l.last
}

// List publishes the rows of a table from an offset. The count must be well below a window's.
func (l *Lister) List(ctx context.Context, filter Filter, order Order, offset, count int64, publish func(*Page) error) error {
	l.lock.Lock()
	defer l.lock.Unlock()
	t := l.listing(filter, order)
	update := func(progress float64, entries []entry, skip int64) error {
		page := &Page{progress, t.total, []Row{}, t.durations.bars()}
		for i := skip; i < min(skip+count, int64(len(entries))); i++ {
			page.Rows = append(page.Rows, entries[i].row())
		}
		return publish(page)
	}
	if err := t.survey(ctx, func(progress float64) error { return update(progress, t.first.settle(), offset) }); err != nil {
		return err
	}
	if end := min(offset+count, t.total); end <= int64(t.top) || offset >= end {
		return update(1, t.first.settle(), offset)
	}
	if err := t.reach(ctx, offset, min(offset+count, t.total), func(progress float64) error { return update(progress, nil, 0) }); err != nil {
		return err
	}
	return update(1, t.current.settle(), offset-t.current.before)
}

func (t *listing) survey(ctx context.Context, progress func(float64) error) error {
	var pace store.Pace
	return t.store.Scan(ctx, t.groups[len(t.surveyed):], func(decoded *store.Decoded) error {
		var group extent
		// Starting each group at another phase keeps the sample even when groups are smaller than the stride.
		untilSample := int64(decoded.Group) * 7919 % t.stride
		for e := range t.entries(t.sieve, decoded, t.ops) {
			if group.count++; group.count == 1 {
				group.first, group.last = *e, *e
			} else if t.compare(e, &group.last) > 0 {
				group.last = *e
			} else if t.compare(e, &group.first) < 0 {
				group.first = *e
			}
			if untilSample--; untilSample < 0 {
				t.samples, untilSample = append(t.samples, *e), t.stride-1
			}
			t.first.offer(e)
			t.durations.add(e.duration)
		}
		if !t.isWhole(decoded.Group) {
			t.total += group.count
		}
		if t.surveyed = append(t.surveyed, group); len(t.surveyed) < len(t.groups) && pace.Due() {
			return progress(float64(len(t.surveyed)) / float64(len(t.groups)))
		}
		return nil
	})
}

// reach makes the current window hold the rows from one offset up to another.
func (t *listing) reach(ctx context.Context, from, to int64, progress func(float64) error) error {
	if t.current == nil {
		t.sort(t.samples)
	}
	if w := t.current; w == nil || len(w.pending) == 0 && !w.holds(from, to) || len(w.pending) > 0 && !t.isNear(w, from) {
		t.open(t.guess(from))
		t.current.roof = t.guess(from + int64(t.window))
	}
	for {
		w := t.current
		var pace store.Pace
		err := t.store.Scan(ctx, w.pending, func(decoded *store.Decoded) error {
			for e := range t.entries(t.sieve, decoded, t.ops) {
				if w.floor != nil && t.compare(e, w.floor) < 0 {
					w.before++
				} else if w.roof == nil || t.compare(e, w.roof) <= 0 {
					w.offer(e)
				}
			}
			if w.pending = w.pending[1:]; len(w.pending) > 0 && pace.Due() {
				return progress(1 - float64(len(w.pending))/float64(w.planned))
			}
			return nil
		})
		switch {
		case err != nil || w.holds(from, to):
			return err
		case from >= w.before:
			t.open(new(w.entries[min(from-w.before, int64(len(w.entries))-1)]))
		default: // the sample misled, so step back by as much again
			t.open(t.guess(t.rankOf(w.floor) - 2*(w.before-from)))
		}
	}
}

func (w *window) holds(from, to int64) bool {
	return from >= w.before && to <= w.before+int64(len(w.settle()))
}

// guess returns an entry that is probably a third of a window before an offset, or nil past either end.
func (t *listing) guess(offset int64) *entry {
	sample := int(float64(offset-int64(t.window)/3) / float64(t.total) * float64(len(t.samples)))
	if sample <= 0 || sample >= len(t.samples) {
		return nil
	}
	return &t.samples[sample]
}

// rankOf estimates an entry's offset.
func (t *listing) rankOf(e *entry) int64 {
	if e == nil {
		return 0
	}
	sample := sort.Search(len(t.samples), func(i int) bool { return t.compare(&t.samples[i], e) >= 0 })
	return int64(float64(sample) / float64(max(len(t.samples), 1)) * float64(t.total))
}

func (t *listing) isNear(w *window, offset int64) bool {
	distance := offset - t.rankOf(w.floor)
	return distance >= 0 && distance < int64(t.window)*2/3
}

// open starts a window. Groups that lie wholly before it are only counted, and those that cannot reach it
// are left out.
func (t *listing) open(floor *entry) {
	w := &window{least: least{Order: t.Order, limit: t.window}, floor: floor}
	if t.current != nil {
		w.entries = t.current.entries[:0]
	}
	var open []int
	for i := range t.surveyed {
		if group := &t.surveyed[i]; group.count > 0 && (floor == nil || t.compare(&group.last, floor) >= 0) {
			open = append(open, i)
		} else {
			w.before += group.count
		}
	}
	slices.SortFunc(open, func(a, b int) int { return t.compare(&t.surveyed[a].first, &t.surveyed[b].first) })
	var certain int64 // rows at or after the floor, and no later than ceiling
	var ceiling *entry
	for _, i := range open {
		group := &t.surveyed[i]
		if certain >= int64(t.window) && t.compare(&group.first, ceiling) > 0 {
			break
		}
		if certain < int64(t.window) && (floor == nil || t.compare(&group.first, floor) >= 0) {
			if certain += group.count; ceiling == nil || t.compare(&group.last, ceiling) > 0 {
				ceiling = &group.last
			}
		}
		w.pending = append(w.pending, t.groups[i])
	}
	w.planned, t.current = len(w.pending), w
}
