package test

import (
	"maps"
	"slices"
	"testing"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

func annotated(t *testing.T) string {
	return program(t, "testdata/nvtx/ranges.c", "-isystem", cudaToolkit(t, "13")+"/include", "-ldl")
}

func ranges(s analysis.Stats) counts {
	return tally(s.Ranges, func(row analysis.RangeRow) (string, int64) { return row.Domain + "/" + row.Name, row.Timed })
}

func TestNVTX(t *testing.T) {
	got := trace(t, annotated(t))
	testkit.Equal(t, "what the program saw", got.stdout, run(t, annotated(t)).stdout)
	testkit.Equal(t, "ranges", ranges(got.Stats), counts{"/step": 2, "/layer 0": 1, "/layer 1": 1, "io/read \"it\"\n": 1, "/handed over": 1})
	testkit.Equal(t, "marks", got.Marks, []analysis.MarkRow{{Name: "größe ✓", Count: 2}, {Name: "before", Count: 1}})
	testkit.Equal(t, "unfinished", first(t, testkit.Read(t, got.path), report.Range, "left open").Unfinished, true)
	testkit.Equal(t, "threads", slices.Sorted(maps.Values(testkit.Open(t, got.path).Run.Processes[0].Threads)), []string{"helper", "ranges"})
}

func TestCaptureRange(t *testing.T) {
	got := trace(t, "--capture-range", "step", annotated(t))
	testkit.Equal(t, "ranges", ranges(got.Stats), counts{"/step": 2, "/layer 0": 1, "/layer 1": 1})
	testkit.Equal(t, "events", got.Events, 4)
	trace(t, "--capture-range", "stpe", annotated(t)).expect(t, 0, "never entered the capture range stpe")
}
