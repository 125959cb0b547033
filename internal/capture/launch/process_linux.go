package launch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/report"
)

func (p *Program) searchPath() string { return cmp.Or(p.Environment.Get("PATH"), "/bin:/usr/bin") }

// Overseer starts a process and waits for it. Under ptrace, one thread must do both.
type Overseer interface {
	Start(path string, environment []string, start func(traced bool) (*os.Process, error)) (*os.Process, error)
	Wait() (syscall.WaitStatus, error)
}

// Process is a running program.
type Process struct {
	process  *os.Process
	relay    *relay
	overseer Overseer
}

// Start runs the executable at the path with gpuscope's own process group and ignored signals.
func (p *Program) Start(path string, overseer Overseer) (*Process, error) {
	relay := newRelay()
	process, err := overseer.Start(path, p.Environment, func(traced bool) (process *os.Process, err error) {
		attributes := &os.ProcAttr{Dir: p.Directory, Env: p.Environment, Sys: &syscall.SysProcAttr{Ptrace: traced},
			Files: []*os.File{os.Stdin, cmp.Or(p.Stdout, os.Stdout), cmp.Or(p.Stderr, os.Stderr)}}
		withInheritedSignals(func() {
			process, err = os.StartProcess(path, p.Command, attributes)
			if errors.Is(err, syscall.ENOEXEC) && isText(path) { // a script with no #! line
				process, err = os.StartProcess("/bin/sh", slices.Concat([]string{"sh", path}, p.Command[1:]), attributes)
			}
		})
		return process, err
	})
	if err != nil {
		relay.close()
		if errors.Is(err, os.ErrNotExist) {
			return nil, &Error{StatusNotFound, p.Command[0] + " names an interpreter that does not exist; check its #! line, and that it has no Windows line endings"}
		}
		return nil, &Error{StatusCannotRun, fmt.Sprintf("%s cannot be run: %v", p.Command[0], errors.Unwrap(err))}
	}
	go relay.run(process)
	go stopAfterProgram()
	return &Process{process, relay, overseer}, nil
}

// isText makes the test that shells do: no NUL near the start.
func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 80)
	length, _ := file.Read(start)
	return !bytes.Contains(start[:length], []byte{0})
}

// Wait waits for the program to end.
func (p *Process) Wait() (report.Exit, error) {
	status, err := p.overseer.Wait()
	p.relay.close()
	return ExitOf(status), err
}

// ExitOf puts a wait's status as a shell would.
func ExitOf(status syscall.WaitStatus) report.Exit {
	if number := int(status.Signal()); status.Signaled() {
		return report.Exit{Code: 128 + number, Signal: cmp.Or(unix.SignalName(status.Signal()), fmt.Sprint("signal ", number))}
	}
	return report.Exit{Code: status.ExitStatus()}
}

// Interrupted is closed if the user asks gpuscope itself to stop, after the program has ended.
func (p *Process) Interrupted() <-chan struct{} { return p.relay.interrupted }

// IsAlive reports whether a process with the id exists.
func IsAlive(pid uint32) bool { return !errors.Is(unix.Kill(int(pid), 0), unix.ESRCH) }

func listOf(pid int, file string) []string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)) // nothing, once it has ended
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == 0 })
}

// CommandOf returns a living process's arguments.
func CommandOf(pid int) []string { return listOf(pid, "cmdline") }

// EnvironmentOf returns the environment that a living process started with.
func EnvironmentOf(pid int) Environment { return listOf(pid, "environ") }

// Replace makes gpuscope's process become the program.
func (p *Program) Replace(path string) error {
	if err := os.Chdir(p.Directory); err != nil {
		return err
	}
	return syscall.Exec(path, p.Command, p.Environment)
}

// IDsIn lists the processes in /proc, or the threads in a task directory there. If it cannot be read, it has none.
func IDsIn(directory string) (ids []int) {
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// Inheritors lists the processes that were started with the given NAME=value in their environment.
func Inheritors(entry string) []int {
	return slices.DeleteFunc(IDsIn("/proc"), func(pid int) bool { return !slices.Contains(EnvironmentOf(pid), entry) })
}
