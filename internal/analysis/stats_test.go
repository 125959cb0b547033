package analysis

import (
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

func onThread(kind report.Kind, name string, thread uint32, start, duration int64) testkit.Row {
	return testkit.Row{Op: report.Op{Kind: kind, Name: name, Process: 1, Thread: thread}, Start: start, Duration: duration, Issued: report.Unknown}
}

func kernel(name string, thread uint32, issued, start, duration int64) testkit.Row {
	row := onThread(report.Kernel, name, thread, start, duration)
	row.Device, row.Issued = "cuda:0", issued
	return row
}

func statsOf(t *testing.T, filter Filter, groups ...[]testkit.Row) *Stats {
	tally := Tally{Filter: filter}
	testkit.Check(t, tally.Add(testkit.Open(t, testkit.Write(t, report.Run{}, groups...))))
	return tally.Stats()
}

func TestQuantilesAreExact(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		pattern := rapid.SliceOfN(rapid.Int64Range(0, 3*shortDurations), 1, 150).Draw(r, "durations")
		all := slices.Repeat(pattern, rapid.SampledFrom([]int{1, 300}).Draw(r, "repeats"))
		var counted durations
		var total int64
		for _, duration := range all {
			counted.add(duration)
			total += duration
		}
		counted.add(report.Unknown)
		slices.Sort(all)
		n := int64(len(all))
		testkit.Equal(r, "timing", counted.timing(), Timing{Count: n + 1, Timed: n, Total: total,
			Spread: &Spread{total / n, all[(n+1)/2-1], all[(99*n+99)/100-1], all[n-1]}})
	})
}

func TestBusyTimeCountsOverlapOnce(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		var busy [400]bool
		groups := rapid.SliceOfN(rapid.SliceOfN(rapid.Custom(func(r *rapid.T) testkit.Row {
			return kernel("k", 1, 0, rapid.Int64Range(0, 300).Draw(r, "start"), rapid.Int64Range(0, 60).Draw(r, "duration"))
		}), 1, 8), 1, 4).Draw(r, "groups")
		var want int64
		for _, row := range slices.Concat(groups...) {
			for at := row.Start; at < row.End(); at++ {
				if !busy[at] {
					busy[at] = true
					want++
				}
			}
		}
		testkit.Equal(r, "busy", statsOf(t, Filter{}, groups...).Devices[0].Busy, want)
	})
}

// One step with a nested range, whose work runs after both have ended. Thread 2 has no ranges.
var step = []testkit.Row{
	onThread(report.Range, "step", 1, 0, 100), onThread(report.Range, "forward", 1, 10, 20),
	onThread(report.Range, "loading", 3, 0, 500), onThread(report.Call, "cudaLaunchKernel", 1, 15, 2),
	kernel("gemm", 1, 16, 200, 7), kernel("adam", 1, 50, 207, 20), kernel("backward", 2, 60, 227, 300),
	kernel("later", 1, 150, 527, 4000), kernel("unseen", 1, 70, 70, report.Unknown),
}

func TestRangesGetTheWorkIssuedInsideThem(t *testing.T) {
	got := map[string]int64{}
	for _, row := range statsOf(t, Filter{}, step).Ranges {
		got[row.Name] = row.GPU
	}
	testkit.Equal(t, "GPU time", got, map[string]int64{"step": 327, "forward": 7, "loading": 300})
}

func TestFilters(t *testing.T) {
	for name, c := range map[string]struct {
		filter Filter
		want   []string
	}{
		"none":          {Filter{}, []string{"later", "backward", "adam", "gemm", "unseen"}},
		"time":          {Filter{From: 207, To: 527}, []string{"backward", "adam"}},
		"name":          {Filter{Name: regexp.MustCompile("m$")}, []string{"adam", "gemm"}},
		"process":       {Filter{Processes: []uint32{2}}, nil},
		"range":         {Filter{Range: "forward"}, []string{"gemm"}},
		"range by name": {Filter{Range: "step", Name: regexp.MustCompile("^[al]")}, []string{"adam"}},
	} {
		var got []string
		for _, row := range statsOf(t, c.filter, step).Kernels {
			got = append(got, row.Name)
		}
		testkit.Equal(t, name, got, c.want)
	}
}

func TestUntimedWorkHasNoFigures(t *testing.T) {
	kernels := statsOf(t, Filter{}, step).Kernels
	testkit.Equal(t, "last row", kernels[len(kernels)-1], KernelRow{"unseen", Timing{Count: 1}})
}

func TestReportsAreSummedAndAFailureShows(t *testing.T) {
	var tally Tally
	for _, code := range []int{0, 139, 1} {
		testkit.Check(t, tally.Add(testkit.Open(t, testkit.Write(t, report.Run{Exit: &report.Exit{Code: code}, Lost: 2}, step))))
	}
	stats := tally.Stats()
	testkit.Equal(t, "exit, lost, launches", [3]int64{int64(stats.Exit.Code), stats.Lost, stats.Calls[0].Count}, [3]int64{139, 6, 3})
}
