package timeline

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/internal/viewer/store/storetest"
	"github.com/gpuscope/gpuscope/report"
)

func itemsOf(t *testing.T, timeline *Timeline, row int, from, to int64, pixels int) (*View, []Item) {
	t.Helper()
	view, err := timeline.View(t.Context(), Request{From: from, To: to, Pixels: pixels, Rows: []int{row}, Thorough: true})
	testkit.Check(t, err)
	return view, view.Items
}

func endOf(s *store.Store, event storetest.Event) int64 {
	if event.Unfinished {
		return s.End
	}
	return event.End()
}

// isCrowded reports whether so many events overlap that long ones may be merged.
func isCrowded(s *store.Store, events []storetest.Event) bool {
	slices.SortFunc(events, func(a, b storetest.Event) int { return cmp.Compare(a.Start, b.Start) })
	var open []int64
	for _, event := range events {
		if open = append(slices.DeleteFunc(open, func(end int64) bool { return end <= event.Start }), endOf(s, event)); len(open) > report.MaxOverlap-4 {
			return true
		}
	}
	return false
}

// checkSpans holds a row to its promises at any scale: every event is under an item, a long one is an item
// of its own, a failure is flagged, and no item is much wider than what it stands for.
func checkSpans(r *rapid.T, s *store.Store, items []Item, events []storetest.Event, w window) {
	widest := float64(8*w.pixel + 1)
	for _, event := range events {
		start, end := float64(event.Start), float64(endOf(s, event))
		if end < float64(w.from) || start > float64(w.to) {
			continue
		}
		if !slices.ContainsFunc(items, func(item Item) bool {
			return item.Start <= start && item.End >= end && (event.Error == "" || report.BlockFlags(item.Flags)&report.HasFailure != 0) &&
				(end-start < widest || item.ID == float64(event.ID) && item.Count == 1)
		}) {
			r.Fatalf("nothing shows %+v", event)
		}
	}
	for _, item := range items {
		if item.Count > 1 && item.End-item.Start > widest {
			r.Fatalf("%+v would hide a gap, at %d ns a pixel", item, w.pixel)
		}
	}
}

func checkMemory(r *rapid.T, items []Item, events []storetest.Event, w window) {
	inUse := func(until int64) (bytes float64) {
		for _, event := range events {
			if event.Start <= until {
				bytes += float64(event.Bytes) * map[report.Kind]float64{report.Alloc: 1, report.Free: -1}[event.Kind]
			}
		}
		return bytes
	}
	// A change just past the edge may be merged with one inside it.
	if len(items) > 0 && !slices.ContainsFunc(events, func(e storetest.Event) bool { return e.Start > w.to && e.Start <= w.to+8*w.pixel }) {
		testkit.Equal(r, "bytes in use at the end", items[len(items)-1].Busy, inUse(w.to))
	}
}

func TestEveryScaleShowsTheEvents(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		s, events := storetest.Open(t, testkit.RandomGroups(r, rapid.SampledFrom([]int{50, 500, 500, 20000}).Draw(r, "size"))...)
		timeline := New(s)
		span := int64(testkit.RandomSpan) >> rapid.IntRange(0, 14).Draw(r, "zoom")
		from := events[rapid.IntRange(0, len(events)-1).Draw(r, "centre")].Start - span/2
		for id, row := range timeline.Rows {
			own := slices.DeleteFunc(slices.Clone(events), func(e storetest.Event) bool { return !slices.Contains(row.Lanes, e.Lane) })
			switch _, items := itemsOf(t, timeline, id, from, from+span, 100); {
			case row.Style == Spans && !isCrowded(s, own):
				checkSpans(r, s, items, own, newWindow(from, from+span, 100))
			case row.Style == Bytes:
				checkMemory(r, items, own, newWindow(from, from+span, 100))
			}
		}
	})
}

func TestSearchVisitsEveryMatchInOrder(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		s, events := storetest.Open(t, testkit.RandomGroups(r, 12)...)
		events = slices.DeleteFunc(events, func(e storetest.Event) bool { return e.Name != "name 3" })
		slices.SortFunc(events, func(a, b storetest.Event) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID)) })
		timeline, search := New(s), Search{Text: store.NewMatcher("ME 3"), Backward: rapid.Bool().Draw(r, "backward")}
		if search.Backward {
			slices.Reverse(events)
		}
		for i, event := range events {
			search.Start, search.ID = event.Start, event.ID
			match, err := timeline.Search(t.Context(), search)
			testkit.Check(t, err)
			testkit.Equal(r, "match", match, Match{ID: &events[(i+1)%len(events)].ID, Count: int64(len(events))})
		}
	})
}

func TestCallsAndWorkLinkAcrossGroups(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		rows := slices.Concat(testkit.RandomGroups(r, 12)...)
		slices.SortFunc(rows, func(a, b testkit.Row) int { return cmp.Compare(a.Kind, b.Kind) })
		s, events := storetest.Open(t, slices.Collect(slices.Chunk(rows, 9))...)
		timeline := New(s)
		for _, event := range events {
			details, err := timeline.Details(t.Context(), event.ID)
			testkit.Check(t, err)
			var got, want []int64
			for _, other := range details.Linked {
				got = append(got, other.ID)
			}
			for _, other := range events {
				if event.Correlation != 0 && other.Correlation == event.Correlation && other.ID != event.ID {
					want = append(want, other.ID)
				}
			}
			testkit.Equal(r, "linked", got, want)
		}
	})
}

func span(kind report.Kind, name string, start, end int64) testkit.Row {
	return testkit.Row{Op: report.Op{Kind: kind, Name: name, Process: 1, Thread: 1}, Start: start, Duration: end - start, Issued: report.Unknown}
}

func kernel(issued, start, end int64) testkit.Row {
	row := span(report.Kernel, "k", start, end)
	row.Device, row.Issued = "cuda:0", issued
	return row
}

func rowLabelled(timeline *Timeline, label string) int {
	return slices.IndexFunc(timeline.Rows, func(row Row) bool { return row.Label == label })
}

func TestRangesAreProjectedOntoTheirWork(t *testing.T) {
	s, _ := storetest.Open(t, []testkit.Row{span(report.Range, "step", 0, 100), span(report.Range, "forward", 5, 40), span(report.Range, "idle", 50, 60),
		kernel(10, 500, 550), kernel(30, 560, 600), kernel(80, 700, 900), kernel(150, 950, 990)})
	timeline := New(s)
	for _, from := range []int64{0, 555} {
		view, items := itemsOf(t, timeline, rowLabelled(timeline, "Ranges on GPU"), from, 1000, 1000)
		got := map[string][3]float64{}
		for _, item := range items {
			got[view.Labels[int(item.Label)].Name] = [3]float64{max(item.Start, float64(from)), item.End, item.Level}
		}
		start := float64(max(from, 500))
		testkit.Equal(t, "start, end and level", got, map[string][3]float64{"step": {start, 900, 0}, "forward": {start, 600, 1}})
	}
}

func TestLoadIsTheBusyShare(t *testing.T) {
	s, _ := storetest.Open(t, []testkit.Row{kernel(0, 0, 250), kernel(0, 2000, 3500)})
	_, items := itemsOf(t, New(s), 0, 0, 4000, 4)
	var busy [][2]float64
	for _, item := range items {
		busy = append(busy, [2]float64{item.Start, item.Busy})
	}
	testkit.Equal(t, "busy time by pixel", busy, [][2]float64{{0, 250}, {2000, 1000}, {3000, 500}})
}

func TestReadingsKeepTheirPeakPastNaN(t *testing.T) {
	var rows []testkit.Row
	for i, value := range []float64{math.NaN(), 7, math.NaN(), 2} {
		rows = append(rows, span(report.Counter, "heat", int64(i), int64(i)))
		rows[i].Value = value
	}
	s, _ := storetest.Open(t, rows)
	timeline := New(s)
	_, items := itemsOf(t, timeline, rowLabelled(timeline, "heat"), 0, 1000, 10)
	testkit.Equal(t, "level and peak", [2]float64{items[0].Busy, items[0].ID}, [2]float64{2, 7})
}
