package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/viewer/store/storetest"
	"github.com/gpuscope/gpuscope/report"
)

// drawFilter also returns the events that pass it.
func drawFilter(t *rapid.T, events []storetest.Event) (Filter, []storetest.Event) {
	f := Everything(rapid.SampledFrom(slices.Sorted(maps.Keys(Kinds))).Draw(t, "table"))
	switch rapid.IntRange(0, 6).Draw(t, "filter") {
	case 1:
		f.Text = rapid.SampledFrom([]string{" NAME 3 ", "memory", "nothing"}).Draw(t, "text")
	case 2:
		f.Name, f.HasName = "name 2", true
	case 3:
		f.From = rapid.Int64Range(0, testkit.RandomSpan/2).Draw(t, "from")
		f.To = f.From + testkit.RandomSpan/3
	case 4:
		f.Shortest, f.Longest = 10, 1000
	}
	return f, slices.DeleteFunc(slices.Clone(events), func(e storetest.Event) bool {
		return !slices.Contains(Kinds[f.Table], e.Kind) || f.HasName && e.Name != f.Name || e.Start < f.From || e.Start >= f.To || e.Duration < f.Shortest ||
			e.Duration >= f.Longest || !strings.Contains(strings.ToLower(e.Name+"\n"+e.Error), strings.ToLower(strings.TrimSpace(f.Text)))
	})
}

func last[T any](t *testing.T, answer func(func(T) error) error) (final T) {
	t.Helper()
	testkit.Check(t, answer(func(update T) error { final = update; return nil }))
	return final
}

func sortedIDs(events []storetest.Event, order Order) (ids []int64) {
	slices.SortFunc(events, func(a, b storetest.Event) int {
		by := map[string]int{"start": cmp.Compare(a.Start, b.Start), "duration": cmp.Compare(a.Duration, b.Duration), "bytes": cmp.Compare(a.Bytes, b.Bytes),
			"thread": cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Thread, b.Thread)), "name": cmp.Compare(a.Name, b.Name),
			"stream": cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Stream, b.Stream)), "error": cmp.Compare(a.Error, b.Error)}[order.Column]
		if order.Descending {
			by = -by
		}
		return cmp.Or(by, cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID))
	})
	for _, event := range events {
		ids = append(ids, event.ID)
	}
	return ids
}

func TestAnyPageIsThatOfAWholeSort(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		s, events := storetest.Open(t, testkit.RandomGroups(r, 300)...)
		filter, events := drawFilter(r, events)
		order := Order{rapid.SampledFrom(slices.Sorted(maps.Keys(Columns))).Draw(r, "column"), rapid.Bool().Draw(r, "descending")}
		want := sortedIDs(events, order)
		lister := &Lister{store: s, sizes: sizes{top: 8, sample: rapid.IntRange(2, 60).Draw(r, "sample"), window: 30}}
		for range 5 {
			offset := int64(float64(len(want)+3) * float64(rapid.Uint32().Draw(r, "place")*2654435761) / (1 << 32))
			if rapid.Bool().Draw(r, "cancelled first") {
				_ = lister.List(t.Context(), filter, order, offset, 5, func(*Page) error { return context.Canceled })
			}
			page := last(t, func(publish func(*Page) error) error {
				return lister.List(t.Context(), filter, order, offset, 5, publish)
			})
			var got []int64
			for _, row := range page.Rows {
				got = append(got, row.ID)
			}
			testkit.Equal(r, "total", page.Total, int64(len(want)))
			testkit.Equal(r, fmt.Sprint("rows from ", offset), got, want[min(int(offset), len(want)):min(int(offset)+5, len(want))])
		}
	})
}

func TestSumsAreThoseOfTheEvents(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		s, events := storetest.Open(t, testkit.RandomGroups(r, 300)...)
		filter, events := drawFilter(r, events)
		sums := last(t, func(publish func(*Sums) error) error { return Group(t.Context(), s, filter, publish) })
		var counted, timed int64
		for _, sum := range sums.Rows {
			var want [5]int64
			var durations []int64
			for _, e := range events {
				if e.Kind != sum.Kind || e.Name != sum.Name {
					continue
				}
				want = [5]int64{want[0] + 1, want[1] + max(e.Duration, 0), max(want[2], e.Duration), want[3] + int64(e.Bytes), want[4] + int64(min(len(e.Error), 1))}
				if e.Duration != report.Unknown {
					durations = append(durations, e.Duration)
				}
			}
			testkit.Equal(r, sum.Name, [5]int64{sum.Count, sum.Total, sum.Max, sum.Bytes, sum.Errors}, want)
			if slices.Sort(durations); len(durations) > 0 {
				if median := float64(durations[(len(durations)-1)/2]); math.Abs(float64(*sum.Median)-median) > median/200 {
					r.Errorf("the median is %d, and should be within 0.5%% of %g", *sum.Median, median)
				}
			}
			counted, timed = counted+sum.Count, timed+int64(len(durations))
		}
		testkit.Equal(r, "events", counted, int64(len(events)))
		for _, bar := range sums.Bars {
			timed -= bar.Count
		}
		testkit.Equal(r, "events that the histogram lacks", timed, 0)
	})
}

func TestSummaryAgreesWithStats(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		s, _ := storetest.Open(t, testkit.RandomGroups(r, 100)...)
		got := last(t, func(publish func(*Summary) error) error {
			return (&Summariser{Store: s}).Summarise(t.Context(), publish)
		})
		var tally analysis.Tally
		testkit.Check(t, tally.Add(s.Sources[0].Reader))
		want := tally.Stats()
		var devices []analysis.DeviceRow
		for _, device := range got.Devices {
			devices = append(devices, device.DeviceRow)
		}
		testkit.Equal(r, "devices", devices, slices.DeleteFunc(want.Devices, func(d analysis.DeviceRow) bool { return d.Span == 0 }))
		times := func(rows []analysis.KernelRow) map[string][2]int64 {
			all := map[string][2]int64{}
			for _, row := range rows {
				all[row.Name] = [2]int64{row.Count, row.Total}
			}
			return all
		}
		testkit.Equal(r, "kernels", times(got.Kernels), times(want.Kernels))
	})
}

func kernel(name string, start int64) testkit.Row {
	return testkit.Row{Op: report.Op{Kind: report.Kernel, Name: name, Device: "cuda:0"}, Start: start, Duration: 5, Issued: start}
}

func TestNamesTooManyForADigestAreStillListed(t *testing.T) {
	var rows []testkit.Row
	for i := range 3000 {
		rows = append(rows, kernel(fmt.Sprint("kernel ", i), int64(i)))
	}
	s, _ := storetest.Open(t, rows)
	for text, want := range map[string]int{"": 3000, "kernel 2999": 1} {
		filter := Everything("launches")
		filter.Text = text
		sums := last(t, func(publish func(*Sums) error) error { return Group(t.Context(), s, filter, publish) })
		testkit.Equal(t, "names with "+text, len(sums.Rows), want)
	}
}

func TestCancellingEndsAScan(t *testing.T) {
	var groups [][]testkit.Row
	for i := range 50 {
		groups = append(groups, []testkit.Row{kernel("k", int64(i))})
	}
	s, _ := storetest.Open(t, groups...)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var progress []float64
	err := Group(ctx, s, Everything("launches"), func(sums *Sums) error {
		progress = append(progress, sums.Progress)
		testkit.Equal(t, "count in the first update", sums.Rows[0].Count, 50)
		cancel()
		return nil
	})
	testkit.Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
	testkit.Equal(t, "updates", progress, []float64{0.02})
}

func TestCSVHoldsNoFormula(t *testing.T) {
	untimed := kernel("@a,\"b\"", 9)
	untimed.Duration = report.Unknown
	s, _ := storetest.Open(t, []testkit.Row{kernel("=1+1", 3), untimed})
	var sums, rows strings.Builder
	testkit.Check(t, WriteSums(t.Context(), &sums, s, Everything("launches")))
	testkit.Check(t, WriteRows(t.Context(), &rows, s, Everything("launches"), Order{"start", true}))
	testkit.Equal(t, "sums", strings.Split(sums.String(), "\n")[1:], []string{"kernel,'=1+1,1,1,5,5,5,5,0,0", `kernel,"'@a,""b""",1,0,,,,,0,0`, ""})
	testkit.Equal(t, "rows", strings.Split(rows.String(), "\n")[1:], []string{`9,,0,kernel,"'@a,""b""",,0,0,cuda:0,0,,,`, "3,5,0,kernel,'=1+1,,0,0,cuda:0,0,,,", ""})
}
