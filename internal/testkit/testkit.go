// Package testkit holds what the tests of several packages share.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpuscope/gpuscope/report"
)

// Check stops the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Lacking ends a test that cannot run here. That is a skip on a user's machine, and a failure in CI.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Compile builds a C program or library with warnings as errors, and returns its path.
func Compile(t testing.TB, output string, arguments ...string) string {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(output), 0o755))
	flags := []string{"-O2", "-D_GNU_SOURCE", "-pthread", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-o", output}
	if said, err := exec.Command("cc", slices.Concat(flags, arguments)...).CombinedOutput(); err != nil {
		t.Fatalf("cc %v: %v\n%s", arguments, err, said)
	}
	return output
}

// Row is an event with its op.
type Row struct {
	report.Op
	Start, Duration, Issued     int64
	Correlation, Bytes, Address uint64
	Value                       float64
}

// End is when the event ended, or its start if its duration is unknown.
func (r Row) End() int64 { return r.Start + max(r.Duration, 0) }

// Rows flattens a batch.
func Rows(batch *report.Batch) []Row {
	rows := make([]Row, len(batch.Events))
	for i, e := range batch.Events {
		rows[i] = Row{batch.Ops[e.Op], e.Start, e.Duration, e.Issued, e.Correlation, e.Bytes, e.Address, e.Value}
	}
	return rows
}

// Batch is the reverse of Rows.
func Batch(rows []Row) *report.Batch {
	batch, indexes := new(report.Batch), map[report.Op]int{}
	for _, r := range rows {
		if _, known := indexes[r.Op]; !known {
			indexes[r.Op], batch.Ops = len(batch.Ops), append(batch.Ops, r.Op)
		}
		batch.Events = append(batch.Events, report.Event{Op: indexes[r.Op], Start: r.Start, Duration: r.Duration,
			Issued: r.Issued, Correlation: r.Correlation, Bytes: r.Bytes, Address: r.Address, Value: r.Value})
	}
	return batch
}

// Write makes a report with a row group for each list of rows, and returns its path.
func Write(t testing.TB, run report.Run, groups ...[]Row) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "made.gpuscope.parquet"))
	Check(t, err)
	defer file.Close()
	writer, err := report.NewWriter(file, run, "")
	Check(t, err)
	for _, rows := range groups {
		Check(t, writer.Write(Batch(rows)))
	}
	Check(t, writer.Finish(run))
	return file.Name()
}

// Open opens a report until the test ends.
func Open(t testing.TB, path string) *report.Reader {
	t.Helper()
	reader, err := report.Open(path)
	Check(t, err)
	t.Cleanup(func() { Check(t, reader.Close()) })
	return reader
}

// Read returns every event of a report, in the file's order.
func Read(t testing.TB, path string) []Row {
	t.Helper()
	var rows []Row
	for batch, err := range Open(t, path).All() {
		Check(t, err)
		rows = append(rows, Rows(batch)...)
	}
	return rows
}
