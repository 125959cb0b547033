package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

func undisturbed(t *testing.T) string { return program(t, "testdata/crashes/undisturbed.c") }

func TestWatchingCutsNoWaitShort(t *testing.T) {
	for _, command := range []string{"debug", "trace"} {
		testkit.Equal(t, command, under(t, command, undisturbed(t)).stdout, run(t, undisturbed(t)).stdout)
	}
}

func TestProgramsThatPtraceWouldBreak(t *testing.T) {
	leaky := crasher(t, "g++", "-fsanitize=address")
	setID := filepath.Join(t.TempDir(), "set-id")
	run(t, "install", "-m", "4755", "/bin/sh", setID).expect(t, 0)
	for reason, command := range map[string][]string{
		"LeakSanitizer":      {leaky, "nothing"},
		"lose its privilege": {setID, "-c", `grep TracerPid /proc/$$/status; echo "$0" "$1" "$HOME"`, "a b", "c"},
		"uses ptrace itself": {"gdb", "-nx", "-batch", "-ex", "run", "-ex", "print $_exitcode", "--args", "/bin/sh", "-c", "exit 0"},
	} {
		bare := run(t, command...)
		for _, starter := range [][]string{nil, {"sh", "-c", `"$@"; exit $?`, "sh"}} {
			got := under(t, "debug", append(starter, command...)...)
			got.expect(t, 0, reason)
			lastLine := func(text string) string { return text[strings.LastIndex(strings.TrimSpace(text), "\n")+1:] }
			testkit.Equal(t, reason, []any{lastLine(got.stdout), strings.Contains(got.stdout, "TracerPid:\t0")}, []any{lastLine(bare.stdout), strings.Contains(bare.stdout, "TracerPid")})
		}
	}
}

func TestWherePtraceIsForbidden(t *testing.T) {
	forbid := program(t, "testdata/crashes/forbid_ptrace.c")
	run(t, forbid, gpuscope, "debug", "-o", newReport(t), crasher(t, "g++"), "null").expect(t, 139, "ptrace is not allowed here", "core file")
	run(t, forbid, gpuscope, "debug", "-o", newReport(t), "--pid", fmt.Sprint(os.Getpid())).expect(t, 125, "cannot stop process")
}

func statesOf(pid int) (states string) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		_, rest, _ := strings.Cut(string(content), ") ")
		states += strings.ToUpper(rest[:min(len(rest), 1)])
	}
	return states
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s", what)
		}
	}
}

// startHanging returns the id of a program with two threads, which is waiting for its input.
func startHanging(t *testing.T, arguments ...string) (*live, int) {
	l := startLive(t, append(arguments, "sh", "-c", `echo $$; exec "$0" hang`, crasher(t, "g++"))...)
	var pid int
	_, err := fmt.Fscanln(l.output, &pid)
	testkit.Check(t, err)
	l.await("waiting")
	eventually(t, "both threads wait", func() bool { return statesOf(pid) == "SS" })
	return l, pid
}

func checkHang(t *testing.T, path string) {
	t.Helper()
	incident := only(t, explain(t, path))
	testkit.Equal(t, "kind", incident.Kind, report.Hang)
	run(t, gpuscope, "explain", path).expect(t, 0, marked(t, crashesSource, "hang"), marked(t, crashesSource, "idle"))
}

func TestJobControlStopsEveryThread(t *testing.T) {
	l, pid := startHanging(t)
	testkit.Check(t, syscall.Kill(-l.Process.Pid, syscall.SIGTSTP))
	eventually(t, "both are stopped", func() bool { return statesOf(pid) == "TT" && strings.Trim(statesOf(l.Process.Pid), "T") == "" })
	testkit.Check(t, syscall.Kill(-l.Process.Pid, syscall.SIGCONT))
	l.send("A")
	status, rest := l.end()
	testkit.Equal(t, "status and output", []any{status, rest}, []any{0, "read 65"})
}

func TestStacksOfAHang(t *testing.T) {
	l, _ := startHanging(t, "--timeout", "3s")
	status, _ := l.end()
	testkit.Equal(t, "status", status, 137)
	checkHang(t, l.path)

	for _, sign := range []int{1, -1} {
		l, _ = startHanging(t, "--cwd", t.TempDir())
		testkit.Check(t, syscall.Kill(sign*l.Process.Pid, syscall.SIGQUIT))
		status, _ = l.end()
		testkit.Equal(t, "status", status, 131)
		checkHang(t, l.path)
	}
}

func TestHangListsUnfinishedWork(t *testing.T) {
	run(t, openCL(t, "waits"), "finish") // so that PoCL has compiled the kernel
	got := under(t, "trace", "--timeout", "5s", "sh", "-c", `trap '' ALRM; exec "$0" forever`, openCL(t, "waits"))
	got.expect(t, 137, "still running at the timeout", "It is inside a GPU call", "clFinish, called from", "no end was seen of tick, issued 100 times")
}

func TestStacksOfARunningProcess(t *testing.T) {
	l, pid := startHanging(t, "--no-ptrace")
	got := under(t, "debug", "--pid", fmt.Sprint(pid))
	got.expect(t, 0)
	checkHang(t, got.path)
	l.send("A")
	status, rest := l.end()
	testkit.Equal(t, "status and output", []any{status, rest}, []any{0, "read 65"})
	run(t, gpuscope, "debug", "-o", newReport(t), "--pid", fmt.Sprint(pid)).expect(t, 125, "no running process")
}

func TestHoldKeepsItForGDB(t *testing.T) {
	said := filepath.Join(t.TempDir(), "said")
	held := exec.Command("sh", "-c", `exec "$@" 2>"$0"`, said, gpuscope, "debug", "--hold", "-o", newReport(t), crasher(t, "g++"), "thread")
	testkit.Check(t, held.Start())
	defer held.Process.Kill() //nolint:errcheck // it has ended, unless the test has failed
	var pid int
	eventually(t, "it prints the command", func() bool {
		content, _ := os.ReadFile(said)
		_, rest, _ := strings.Cut(string(content), "gdb -p ")
		_, err := fmt.Sscanln(rest, &pid)
		return err == nil && statesOf(pid) == "TTT"
	})
	tracer, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	testkit.Equal(t, "it is free for a debugger", strings.Contains(string(tracer), "TracerPid:\t0"), true)
	testkit.Check(t, held.Process.Signal(os.Interrupt))
	_ = held.Wait() // the status says more
	testkit.Equal(t, "status", held.ProcessState.ExitCode(), 139)
}

func TestStandardErrorStaysWhatItWas(t *testing.T) {
	const script = `stat -L -c %F /proc/self/fd/2; test -t 2 && echo terminal; echo one >&2; kill -ABRT $$`
	for kind, redirect := range map[string]string{"regular": `"$@" 2>"$0"`, "fifo": `"$@" 2>&1 | cat`, "terminal": `"$@"`} {
		path := newReport(t)
		command := exec.Command("sh", "-c", redirect, path+".log", gpuscope, "debug", "-o", path, "sh", "-c", script)
		terminal, err := pty.Start(command)
		testkit.Check(t, err)
		shown := make([]byte, 1<<16)
		_ = command.Wait() // it aborts
		length, _ := terminal.Read(shown)
		terminal.Close()
		lines := only(t, explain(t, path)).Stderr
		testkit.Equal(t, kind, []any{strings.Contains(string(shown[:length]), kind), lines[len(lines)-1]}, []any{true, "one"})
	}
	l := exec.Command("sh", "-c", `"$@" 2>&1 | cat`, "sh", gpuscope, "debug", "-o", newReport(t), "sh", "-c", `(sleep 1; echo late >&2) &`)
	finish(t, l).expect(t, 0, "late")
}
