// Package test runs the gpuscope binary on real programs, as a user would.
package test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

// scratch holds what is built once for all tests. gpuscope is the binary under test.
var scratch, gpuscope string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "gpuscope-test-"); err != nil {
		log.Fatal(err)
	}
	if gpuscope = os.Getenv("GPUSCOPE"); gpuscope == "" {
		gpuscope = filepath.Join(scratch, "gpuscope")
		build := exec.Command("go", "build", "-o", gpuscope)
		if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			build.Args = append(build.Args, "-race")
		}
		build.Args = append(build.Args, "../cmd/gpuscope")
		if said, err := build.CombinedOutput(); err != nil {
			log.Fatalf("%v\n%s", err, said)
		}
	}
	// The race detector otherwise sleeps for a second at every exit.
	if err := errors.Join(os.Setenv("XDG_CACHE_HOME", scratch), os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")); err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	os.RemoveAll(scratch)
	os.Exit(status)
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	testkit.Check(t, err)
	return path
}

// program compiles a C file, once.
func program(t *testing.T, source string, flags ...string) string {
	t.Helper()
	path := filepath.Join(scratch, "programs", strings.ReplaceAll(filepath.Dir(source), "..", ""), strings.TrimSuffix(filepath.Base(source), ".c"))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	return testkit.Compile(t, path, append([]string{source}, flags...)...)
}

func openCL(t *testing.T, name string) string {
	t.Helper()
	return program(t, "testdata/opencl/"+name+".c", "-lOpenCL")
}

// tool returns the path of something that scripts/install.sh takes from conda-forge.
func tool(t *testing.T, path string) string {
	t.Helper()
	path = absolute(t, filepath.Join("../.tools", path))
	if _, err := os.Stat(path); err != nil {
		testkit.Lacking(t, path+", which `make test` installs where there is micromamba")
	}
	return path
}

func cudaToolkit(t *testing.T, major string) string {
	t.Helper()
	return tool(t, "cuda-"+major+"/targets/x86_64-linux")
}

type result struct {
	stdout, stderr string
	status         int
}

func finish(t *testing.T, command *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func run(t *testing.T, command ...string) result {
	t.Helper()
	return finish(t, exec.Command(command[0], command[1:]...))
}

func (r result) expect(t *testing.T, status int, saying ...string) {
	t.Helper()
	if r.status != status {
		t.Errorf("exit status %d, want %d; it said:\n%s%s", r.status, status, r.stdout, r.stderr)
	}
	for _, words := range saying {
		if !strings.Contains(r.stdout+r.stderr, words) {
			t.Errorf("it did not say %q, but:\n%s%s", words, r.stdout, r.stderr)
		}
	}
}

// traced is a finished run of `gpuscope trace`.
type traced struct {
	result
	analysis.Stats
	path string
}

func newReport(t *testing.T) string { return filepath.Join(t.TempDir(), "run.gpuscope.parquet") }

// trace also checks that the run leaves no spool behind.
func trace(t *testing.T, arguments ...string) traced {
	t.Helper()
	path, spools := newReport(t), t.TempDir()
	ran := run(t, slices.Concat([]string{gpuscope, "trace", "-o", path, "--spool-dir", spools}, arguments)...)
	if left, _ := os.ReadDir(spools); len(left) > 0 {
		t.Errorf("the spool is still there; gpuscope said:\n%s", ran.stderr)
	}
	return traced{ran, stats(t, path), path}
}

func stats(t *testing.T, arguments ...string) (parsed analysis.Stats) {
	t.Helper()
	ran := run(t, append([]string{gpuscope, "stats", "--json"}, arguments...)...)
	if err := json.Unmarshal([]byte(ran.stdout), &parsed); err != nil {
		t.Fatalf("stats: %v\n%s", err, ran.stderr)
	}
	return parsed
}

type counts = map[string]int64

func tally[Row any](rows []Row, entry func(Row) (string, int64)) counts {
	all := counts{}
	for _, row := range rows {
		if name, count := entry(row); count != 0 {
			all[name] += count
		}
	}
	return all
}

func calls(s analysis.Stats) counts {
	return tally(s.Calls, func(row analysis.CallRow) (string, int64) { return row.Name, row.Count })
}

func launches(s analysis.Stats) counts {
	return tally(s.Kernels, func(row analysis.KernelRow) (string, int64) { return row.Name, row.Count })
}

func timedLaunches(s analysis.Stats) counts {
	return tally(s.Kernels, func(row analysis.KernelRow) (string, int64) { return row.Name, row.Timed })
}

func transferred(s analysis.Stats) counts {
	return tally(s.Transfers, func(row analysis.TransferRow) (string, int64) { return row.Name, int64(row.Bytes) })
}

func unfinished(s analysis.Stats) counts {
	return tally(s.Calls, func(row analysis.CallRow) (string, int64) { return row.Name, row.Unfinished })
}

func failures(s analysis.Stats) counts {
	all := counts{}
	for _, row := range s.Calls {
		for name, count := range row.ErrorNames {
			all[row.Name+" "+name] = count
		}
	}
	return all
}

func expectWarnings(t *testing.T, s analysis.Stats, want ...string) {
	t.Helper()
	var got []string
	for _, notice := range s.Notices {
		if !notice.Expected {
			got = append(got, notice.ID)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("want the warnings %v, got %+v", want, s.Notices)
	}
}

func first(t *testing.T, rows []testkit.Row, kind report.Kind, name string) testkit.Row {
	t.Helper()
	at := slices.IndexFunc(rows, func(row testkit.Row) bool { return row.Kind == kind && row.Name == name })
	if at < 0 {
		t.Fatalf("there is no %s %s", kind, name)
	}
	return rows[at]
}

// expectWorkFollowsItsCall checks the link from each piece of device work to its call, and their one clock.
func expectWorkFollowsItsCall(t *testing.T, rows []testkit.Row, slack int64) {
	t.Helper()
	byCorrelation := map[uint64]testkit.Row{}
	for _, row := range rows {
		if row.Kind == report.Call && row.Correlation != 0 {
			byCorrelation[row.Correlation] = row
		}
	}
	for _, work := range rows {
		call, linked := byCorrelation[work.Correlation]
		if work.Kind.IsDeviceWork() && (!linked || call.Thread != work.Thread || work.Issued < call.Start || work.Issued > call.End() || work.Start < call.Start-slack) {
			t.Fatalf("%+v\ndoes not follow\n%+v", work, call)
		}
	}
}
