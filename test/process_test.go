package test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

// live is a trace that a test steers while it runs.
type live struct {
	*exec.Cmd
	t      *testing.T
	path   string
	input  io.Writer
	output *bufio.Reader
}

func newLive(t *testing.T, arguments ...string) *live {
	path := newReport(t)
	command := exec.Command(gpuscope, slices.Concat([]string{"trace", "-q", "-o", path, "--spool-dir", t.TempDir()}, arguments)...)
	t.Cleanup(func() {
		if command.Process != nil {
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // its group is usually empty by now
		}
	})
	return &live{Cmd: command, t: t, path: path}
}

// startLive uses pipes of its own, which outlive gpuscope as a shell's would.
func startLive(t *testing.T, arguments ...string) *live {
	l := newLive(t, arguments...)
	stdin, input, err := os.Pipe()
	testkit.Check(t, err)
	output, stdout, err := os.Pipe()
	testkit.Check(t, err)
	t.Cleanup(func() { input.Close(); output.Close() })
	testkit.Check(t, output.SetReadDeadline(time.Now().Add(2*time.Minute)))
	l.Stdin, l.Stdout, l.input, l.output = stdin, stdout, input, bufio.NewReader(output)
	l.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	testkit.Check(t, l.Start())
	stdin.Close()
	stdout.Close()
	return l
}

func (l *live) await(words string) {
	l.t.Helper()
	if line, err := l.output.ReadString('\n'); !strings.Contains(line, words) {
		l.t.Fatalf("want %q, got %q, %v", words, line, err)
	}
}

func (l *live) send(text string) {
	_, err := io.WriteString(l.input, text)
	testkit.Check(l.t, err)
}

// end returns gpuscope's status, and what was still to be read once the program has ended too.
func (l *live) end() (int, string) {
	rest, _ := io.ReadAll(l.output) // a terminal ends with an error
	_ = l.Wait()                    // the status says more
	return l.ProcessState.ExitCode(), strings.TrimSpace(string(rest))
}

func TestChildrenAreFollowed(t *testing.T) {
	got := trace(t, "sh", "-c", `"$0" flush=1 children=300 exec finish=2 & "$0" daemonise finish=5 flush=20000; wait`, openCL(t, "puppet"))
	expectWarnings(t, got.Stats)
	testkit.Equal(t, "calls", calls(got.Stats), counts{"clFlush": 1 + 3000 + 20000, "clFinish": 7})
	processes := testkit.Open(t, got.path).Run.Processes
	testkit.Equal(t, "process images", len(processes), 303)
	for _, process := range processes {
		if strings.HasSuffix(process.Command, "flush=20000") {
			testkit.Equal(t, "one process's calls", stats(t, "--process", fmt.Sprint(process.ID), got.path).Matched, 20005)
		}
	}
}

func TestEndedThreadsGiveTheirChunksBack(t *testing.T) {
	got := trace(t, "--spool-limit", "32MiB", openCL(t, "puppet"), "threads=100", "sleep=1500", "threads=100")
	testkit.Equal(t, "calls", calls(got.Stats), counts{"clFlush": 200_000})
}

func TestSurvivingChildIsMentioned(t *testing.T) {
	l := startLive(t, "sh", "-c", `exec 3<&0; "$0" flush=2; "$0" wait flush=100000 wait <&3 & sleep 0.2`, openCL(t, "puppet"))
	l.await("waiting")
	testkit.Check(t, l.Wait())
	expectWarnings(t, stats(t, l.path), "children-live-on")
	l.send("\n")
	l.await("waiting") // the spool is gone, and it has come to no harm
	l.send("\n")
}

func TestSignalsArriveOnce(t *testing.T) {
	for name, sign := range map[string]int{"sent to gpuscope": 1, "sent to the group": -1} {
		t.Run(name, func(t *testing.T) {
			l := startLive(t, openCL(t, "puppet"), "catch=15", "wait", "sleep=400", "flush=1")
			l.await("waiting")
			testkit.Check(t, syscall.Kill(sign*l.Process.Pid, syscall.SIGTERM))
			l.await("signal 15")
			l.send("\n")
			status, rest := l.end()
			testkit.Equal(t, "status, later output and events", []any{status, rest, stats(t, l.path).Events}, []any{0, "", int64(1)})
		})
	}
}

func TestControlCAtATerminal(t *testing.T) {
	l := newLive(t, "sh", "-c", `test -t 0 -a -t 1 && read -r name && exec "$0" "$name" wait`, openCL(t, "puppet"))
	terminal, err := pty.Start(l.Cmd)
	testkit.Check(t, err)
	defer terminal.Close()
	l.input, l.output = terminal, bufio.NewReader(terminal)
	l.send("flush=4\n")
	l.await("flush=4") // the echo
	l.await("waiting")
	l.send("\x03")
	status, _ := l.end()
	got := stats(t, l.path)
	testkit.Equal(t, "status, signal and events", []any{status, got.Exit.Signal, got.Events}, []any{130, "SIGINT", int64(4)})
}

func TestProgramInheritsWhatItWouldBare(t *testing.T) {
	const surroundings = `trap '' PIPE TERM HUP USR1; exec 7</dev/null; ulimit -Sn 600; umask 027; exec "$@"`
	probe := []string{"sh", "-c", `grep -E 'Sig(Ign|Blk)|Umask' /proc/self/status; ulimit -Sn; ls /proc/self/fd`}
	bare := run(t, slices.Concat([]string{"sh", "-c", surroundings, "sh"}, probe)...)
	got := run(t, slices.Concat([]string{"sh", "-c", surroundings, "sh", gpuscope, "trace", "-o", newReport(t)}, probe)...)
	bare.expect(t, 0, "600", "\n7\n")
	testkit.Equal(t, "what the program saw", got.stdout, bare.stdout)
}

func TestPlaceAndSurroundings(t *testing.T) {
	place := t.TempDir()
	testkit.Check(t, os.WriteFile(place+"/script", []byte(`echo "$PWD" "$(pwd -P)" "$A" "$1"`), 0o755))
	got := trace(t, "--cwd", place, "--env", "A=b,c=d", "--", "./script", "-o")
	testkit.Equal(t, "output", got.stdout, fmt.Sprintln(place, place, "b,c=d", "-o"))
}
