package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

var suddenEnds = map[string]report.Exit{"kill": {Code: 137, Signal: "SIGKILL"}, "segv": {Code: 139, Signal: "SIGSEGV"}, "abort": {Code: 134, Signal: "SIGABRT"}, "_exit": {}}

func checkOpenCLSuddenEnds(t *testing.T) {
	storm := program(t, "../bench/workloads/cl_storm.c", "-lOpenCL")
	for how, exit := range suddenEnds {
		got := trace(t, storm, "launches", "3000", how)
		got.expect(t, exit.Code)
		expectWarnings(t, got.Stats)
		testkit.Equal(t, how+": exit", *got.Exit, exit)
		testkit.Equal(t, how+": calls", calls(got.Stats)["clEnqueueNDRangeKernel"], 3001)
		testkit.Equal(t, how+": kernels", timedLaunches(got.Stats), counts{"tick": 3001})
	}
}

func TestSuddenEndsLoseNothing(t *testing.T) { checkOpenCLSuddenEnds(t) }

func checkEveryWaitSavesTimes(t *testing.T) {
	for _, way := range []string{"finish", "event", "read", "poll", "callback"} {
		testkit.Equal(t, way, timedLaunches(trace(t, openCL(t, "waits"), way).Stats), counts{"tick": 100})
	}
}

func TestEveryWaitSavesTimes(t *testing.T) { checkEveryWaitSavesTimes(t) }

func TestCallTooLongForAShortRecord(t *testing.T) {
	got := trace(t, openCL(t, "waits"), "slow")
	if longest := got.Calls[0]; longest.Name != "clFinish" || longest.Timed != 2 || time.Duration(longest.Max) < 2*time.Second {
		t.Errorf("the longest call is %+v, %+v", longest, longest.Spread)
	}
}

func TestCallInProgressIsUnfinished(t *testing.T) {
	got := trace(t, openCL(t, "waits"), "forever")
	got.expect(t, 142, "clFinish: never returned", "100 kernels or transfers were issued but have no device times")
	testkit.Equal(t, "unfinished", unfinished(got.Stats), counts{"clFinish": 1})
	testkit.Equal(t, "launches", launches(got.Stats), counts{"tick": 100})
	testkit.Equal(t, "timed", timedLaunches(got.Stats), nil)
}

func TestRecoverAfterGpuscopeIsKilled(t *testing.T) {
	for _, pause := range []time.Duration{0, 60 * time.Millisecond, 400 * time.Millisecond} {
		l := startLive(t, openCL(t, "puppet"), "flush=700000", "wait", "finish=300000", "wait", "finish=5")
		l.await("waiting")
		time.Sleep(pause)
		if pause > 0 {
			run(t, gpuscope, "recover", l.path).expect(t, 1, "still recording")
		}
		testkit.Check(t, l.Process.Kill())
		l.send("\n")
		l.await("waiting")
		run(t, gpuscope, "stats", l.path).expect(t, 1, "gpuscope recover "+l.path)

		run(t, gpuscope, "recover", l.path).expect(t, 0, "still running")
		testkit.Equal(t, "calls so far", calls(stats(t, l.path)), counts{"clFlush": 700_000, "clFinish": 300_000})
		l.send("\n")
		l.end()
		run(t, gpuscope, "recover", "--json", l.path).expect(t, 0, `"recovered": true`)
		got := stats(t, l.path)
		expectWarnings(t, got, "recovered")
		testkit.Equal(t, "calls", calls(got), counts{"clFlush": 700_000, "clFinish": 300_005})
		run(t, gpuscope, "recover", l.path).expect(t, 0, "nothing to recover")
	}
}

func TestBacklogPastItsLimitIsCounted(t *testing.T) {
	l := startLive(t, "--spool-limit", "4MiB", openCL(t, "puppet"), "wait", "flush=500000", "wait")
	l.await("waiting")
	testkit.Check(t, l.Process.Signal(syscall.SIGSTOP))
	l.send("\n")
	l.await("waiting")
	testkit.Check(t, l.Process.Signal(syscall.SIGCONT))
	l.send("\n")
	l.end()
	got := stats(t, l.path)
	expectWarnings(t, got, "spool-full")
	testkit.Equal(t, "kept and lost", got.Events+got.Lost, 500_000)
}

// onSmallDisk runs a script with $disk a file system of the given size, that only the script can see.
func onSmallDisk(t *testing.T, size, script string) result {
	t.Helper()
	if exec.Command("unshare", "-rm", "true").Run() != nil {
		testkit.Lacking(t, "user namespaces, to mount a small disk")
	}
	command := exec.Command("unshare", "-rm", "sh", "-ec", "mount -t tmpfs -o size="+size+` small "$disk"; `+script)
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "disk="+t.TempDir(), "gpuscope="+gpuscope, "puppet="+openCL(t, "puppet"))
	return finish(t, command)
}

func TestFullSpoolDiskSparesTheProgram(t *testing.T) {
	path := newReport(t)
	onSmallDisk(t, "16m", `$gpuscope trace --spool-dir $disk -o `+path+` sh -c 'cat /dev/zero >$disk/filler; $puppet flush=100000'`).expect(t, 0)
	got := stats(t, path)
	expectWarnings(t, got, "disk-full")
	testkit.Equal(t, "kept and lost", [2]int64{got.Events, got.Lost}, [2]int64{0, 100_000})
}

func TestFullReportDiskIsMendedByRecover(t *testing.T) {
	path := newReport(t)
	onSmallDisk(t, "2m", `$gpuscope trace --spool-dir . -o $disk/r sh -c 'cat /dev/zero >$disk/filler; $puppet flush=1000000 sleep=1000 flush=1000000'
		$gpuscope stats $disk/r; rm $disk/filler; mount -o remount,size=32m $disk; $gpuscope recover $disk/r; cp $disk/r `+path).
		expect(t, 0, "did not fit in the report", "no space left")
	got := stats(t, path)
	testkit.Equal(t, "kept and lost", got.Events+got.Lost, 2_000_000)
	if slices.ContainsFunc(got.Notices, func(n report.Notice) bool { return n.ID == "report-incomplete" }) {
		t.Errorf("it is still incomplete: %+v", got.Notices)
	}
}

func TestFileSizeLimitSparesTheProgram(t *testing.T) {
	got := trace(t, "sh", "-c", `ulimit -f 1; exec "$0" flush=10`, openCL(t, "puppet"))
	got.expect(t, 0)
	testkit.Equal(t, "lost", got.Lost, 10)
}

func TestCutOrForeignFileGetsOneLine(t *testing.T) {
	whole, err := os.ReadFile(trace(t, openCL(t, "puppet"), "flush=10").path)
	testkit.Check(t, err)
	for words, content := range map[string][]byte{"is cut short": whole[:len(whole)-100], "not a gpuscope report": []byte("SQLite format 3"), "is damaged": whole[:40]} {
		path := filepath.Join(t.TempDir(), "file")
		testkit.Check(t, os.WriteFile(path, content, 0o600))
		ran := run(t, gpuscope, "stats", path)
		ran.expect(t, 1, words)
		testkit.Equal(t, "lines", strings.Count(ran.stdout+ran.stderr, "\n"), 1)
		if words == "is cut short" {
			run(t, gpuscope, "recover", path).expect(t, 0, "10 events")
			continue
		}
		run(t, gpuscope, "recover", path).expect(t, 1, words)
		after, err := os.ReadFile(path)
		testkit.Check(t, err)
		testkit.Equal(t, "the file after recover", after, content)
	}
}
