package report_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

var someRun = report.Run{
	Command: []string{"./blur", "it's \"here\""}, Start: time.Unix(1700000000, 5).UTC(), Duration: 12,
	Exit: &report.Exit{Code: 139, Signal: "SIGSEGV"}, Lost: 3, Notices: []report.Notice{{ID: "a", Message: "b"}},
	Processes: []report.Process{{ID: 7, Threads: map[uint32]string{8: "worker"}}},
}

func orZero[T any](values *rapid.Generator[T]) *rapid.Generator[T] {
	return rapid.OneOf(rapid.Just(*new(T)), values)
}

var anyOp = rapid.Custom(func(t *rapid.T) report.Op {
	text, number := orZero(rapid.String()), orZero(rapid.Uint32())
	return report.Op{
		Kind:   rapid.SampledFrom([]report.Kind{report.Call, report.Kernel, report.Counter, "from-the-future"}).Draw(t, "kind"),
		Domain: text.Draw(t, "domain"), Name: text.Draw(t, "name"), Detail: text.Draw(t, "detail"), Host: text.Draw(t, "host"),
		Process: number.Draw(t, "pid"), Thread: number.Draw(t, "tid"), Device: text.Draw(t, "device"),
		Stream: number.Draw(t, "stream"), Graph: number.Draw(t, "graph"), Result: orZero(rapid.Int32()).Draw(t, "result"),
		Error: text.Draw(t, "error"), Unfinished: rapid.Bool().Draw(t, "unfinished"),
		Grid: orZero(rapid.Make[[3]uint64]()).Draw(t, "grid"), Block: orZero(rapid.Make[[3]uint32]()).Draw(t, "block"),
		Registers: number.Draw(t, "registers"), SharedBytes: number.Draw(t, "shared"), Stack: number.Draw(t, "stack"),
	}
})

var anyGroup = rapid.Custom(func(t *rapid.T) []testkit.Row {
	ops := rapid.SampledFrom(rapid.SliceOfN(anyOp, 1, 6).Draw(t, "ops"))
	times, number := rapid.OneOf(rapid.Just(report.Unknown), rapid.Int64Range(0, 1<<61)), orZero(rapid.Uint64())
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) testkit.Row {
		row := testkit.Row{Op: ops.Draw(t, "op"), Start: rapid.Int64Range(-1<<61, 1<<61).Draw(t, "start"),
			Duration: times.Draw(t, "duration"), Issued: times.Draw(t, "issued"),
			Correlation: number.Draw(t, "correlation"), Bytes: number.Draw(t, "bytes"), Address: number.Draw(t, "address")}
		if row.Kind == report.Counter {
			row.Value = rapid.OneOf(rapid.Float64(), rapid.Just(math.NaN())).Draw(t, "value")
		}
		return row
	}), 1, 300).Draw(t, "rows")
})

func inAnyOrder(rows []testkit.Row) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = fmt.Sprintf("%+v", row)
	}
	slices.Sort(lines)
	return lines
}

func ticks(first, count int) []testkit.Row {
	rows := make([]testkit.Row, count)
	for i := range rows {
		rows[i] = testkit.Row{Op: report.Op{Kind: report.Call, Name: "tick"}, Start: int64(first + i), Duration: 1, Issued: report.Unknown}
	}
	return rows
}

func TestEveryEventComesBack(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		groups := rapid.SliceOfN(anyGroup, 0, 3).Draw(r, "groups")
		path := testkit.Write(t, someRun, groups...)
		testkit.Equal(r, "events", inAnyOrder(testkit.Read(t, path)), inAnyOrder(slices.Concat(groups...)))
		reader := testkit.Open(t, path)
		testkit.Equal(r, "run", reader.Run, someRun)
		for i, group := range reader.Groups {
			earliest, latest := int64(math.MaxInt64), int64(math.MinInt64)
			for _, row := range groups[i] {
				earliest, latest = min(earliest, row.Start), max(latest, row.End())
			}
			testkit.Equal(r, "span", [2]int64{group.Earliest, group.Latest}, [2]int64{earliest, latest})
		}
	})
}

func TestRowsAreSortedByTrackThenTime(t *testing.T) {
	row := func(thread uint32, start int64) testkit.Row {
		return testkit.Row{Op: report.Op{Kind: report.Call, Thread: thread}, Start: start}
	}
	path := testkit.Write(t, someRun, []testkit.Row{row(2, 1), row(1, 9), row(2, 0), row(1, 3)})
	testkit.Equal(t, "rows", testkit.Read(t, path), []testkit.Row{row(1, 3), row(1, 9), row(2, 0), row(2, 1)})
}

func TestLargeBatchIsSplit(t *testing.T) {
	reader := testkit.Open(t, testkit.Write(t, someRun, ticks(0, report.MaxGroupEvents+1)))
	testkit.Equal(t, "groups and events", [2]int64{int64(len(reader.Groups)), reader.Events()}, [2]int64{2, report.MaxGroupEvents + 1})
}

func TestOtherFilesAreRefused(t *testing.T) {
	var foreign bytes.Buffer
	testkit.Check(t, parquet.Write(&foreign, []struct{ Price int64 }{{1}}))
	for name, content := range map[string][]byte{"empty": nil, "text": []byte("kind,name\ncall,tick\n"), "parquet": foreign.Bytes()} {
		path := filepath.Join(t.TempDir(), name)
		testkit.Check(t, os.WriteFile(path, content, 0o600))
		if _, err := report.Open(path); !errors.Is(err, report.ErrNotReport) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := report.Open(t.TempDir()); !errors.Is(err, report.ErrNotReport) {
		t.Errorf("a directory: got %v", err)
	}
}

func countEvents(path string) (int, error) {
	reader, err := report.Open(path)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	count := 0
	for batch, err := range reader.All() {
		if err != nil {
			return 0, err
		}
		count += len(batch.Events)
	}
	return count, nil
}

func TestDamageGivesAnErrorOrTheSameEvents(t *testing.T) {
	path := testkit.Write(t, someRun, ticks(0, 50), ticks(50, 50))
	whole, err := os.ReadFile(path)
	testkit.Check(t, err)
	for at := 0; at < len(whole); at += 3 {
		changed := slices.Clone(whole)
		changed[at] ^= 0x5a
		testkit.Check(t, os.WriteFile(path, changed, 0o600))
		if count, err := countEvents(path); err == nil {
			testkit.Equal(t, fmt.Sprint("events after a change at byte ", at), count, 100)
			testkit.Equal(t, fmt.Sprint("rows after a change at byte ", at), slices.Equal(testkit.Read(t, path), ticks(0, 100)), true)
		} else if !errors.Is(err, report.ErrDamaged) && !errors.Is(err, report.ErrNotReport) && !errors.Is(err, report.ErrUnfinished) {
			t.Fatalf("a change at byte %d: got %v", at, err)
		}
	}
}

func TestCutReportKeepsItsWholeGroups(t *testing.T) {
	path := testkit.Write(t, someRun, ticks(0, 10), ticks(10, 10), ticks(20, 10))
	whole, err := os.ReadFile(path)
	testkit.Check(t, err)
	var kept []int
	for size := 1000; size < len(whole); size += 211 {
		testkit.Check(t, os.WriteFile(path, whole[:size], 0o600))
		if _, err := report.Open(path); !errors.Is(err, report.ErrUnfinished) {
			t.Fatalf("cut at %d: got %v", size, err)
		}
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		testkit.Check(t, err)
		resumed, err := report.Resume(file, int64(size))
		testkit.Check(t, err)
		groups := resumed.Count()
		testkit.Check(t, errors.Join(resumed.Write(testkit.Batch(ticks(10*groups, 5))), resumed.Finish(resumed.Run), file.Close()))
		testkit.Equal(t, "events", testkit.Read(t, path), ticks(0, 10*groups+5))
		kept = append(kept, groups)
	}
	testkit.Equal(t, "groups kept as the cut moves on", slices.Compact(kept), []int{0, 1, 2, 3})
}

// smallDisk refuses to let a file grow past a size.
type smallDisk struct {
	*os.File
	size int64
}

func (d smallDisk) WriteAt(content []byte, offset int64) (int, error) {
	if offset+int64(len(content)) > d.size {
		written, _ := d.File.WriteAt(content[:max(d.size-offset, 0)], offset)
		return written, syscall.ENOSPC
	}
	return d.File.WriteAt(content, offset)
}

func TestReportCanBeFinishedOnAFullDisk(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "full"))
	testkit.Check(t, err)
	defer file.Close()
	writer, err := report.NewWriter(smallDisk{file, 200 << 10}, someRun, "")
	testkit.Check(t, err)
	for err == nil {
		err = writer.Write(testkit.Batch(ticks(10*writer.Count(), 10)))
	}
	if !errors.Is(err, syscall.ENOSPC) || writer.Count() == 0 {
		t.Fatalf("after %d groups: %v", writer.Count(), err)
	}
	testkit.Check(t, writer.Finish(someRun))
	testkit.Equal(t, "events", testkit.Read(t, file.Name()), ticks(0, 10*writer.Count()))
}
