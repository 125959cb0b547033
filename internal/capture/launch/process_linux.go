package launch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/report"
)

func (p *Program) searchPath() string { return cmp.Or(p.Environment.Get("PATH"), "/bin:/usr/bin") }

// Process is a running program.
type Process struct {
	process *os.Process
	relay   *relay
}

// Start runs the executable at the path with gpuscope's own standard streams, process group and
// ignored signals.
func (p *Program) Start(path string) (*Process, error) {
	relay := newRelay()
	attributes := &os.ProcAttr{Dir: p.Directory, Env: p.Environment, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}}
	var process *os.Process
	var err error
	withInheritedSignals(func() {
		process, err = os.StartProcess(path, p.Command, attributes)
		if errors.Is(err, syscall.ENOEXEC) && isText(path) { // a script with no #! line
			process, err = os.StartProcess("/bin/sh", slices.Concat([]string{"sh", path}, p.Command[1:]), attributes)
		}
	})
	if err != nil {
		relay.close()
		if errors.Is(err, os.ErrNotExist) {
			return nil, &Error{StatusNotFound, p.Command[0] + " names an interpreter that does not exist; check its #! line, and that it has no Windows line endings"}
		}
		return nil, &Error{StatusCannotRun, fmt.Sprintf("%s cannot be run: %v", p.Command[0], errors.Unwrap(err))}
	}
	go relay.run(process)
	return &Process{process, relay}, nil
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

// ID returns the process's id.
func (p *Process) ID() int { return p.process.Pid }

// Wait waits for the program to end.
func (p *Process) Wait() (report.Exit, error) {
	state, err := p.process.Wait()
	p.relay.close()
	if err != nil {
		return report.Exit{}, err
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		number := int(status.Signal())
		return report.Exit{Code: 128 + number, Signal: cmp.Or(unix.SignalName(status.Signal()), fmt.Sprint("signal ", number))}, nil
	}
	return report.Exit{Code: state.ExitCode()}, nil
}

// Interrupted is closed if the user asks gpuscope itself to stop, after the program has ended.
func (p *Process) Interrupted() <-chan struct{} { return p.relay.interrupted }

// IsAlive reports whether a process with the id exists.
func IsAlive(pid uint32) bool { return !errors.Is(unix.Kill(int(pid), 0), unix.ESRCH) }

// Inheritors lists the processes that were started with the given NAME=value in their environment.
func Inheritors(entry string) []int {
	processes, _ := os.ReadDir("/proc") // with no /proc, none can be found
	var found []int
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if environment, err := os.ReadFile("/proc/" + process.Name() + "/environ"); err == nil && bytes.Contains(environment, []byte(entry+"\x00")) {
			found = append(found, pid)
		}
	}
	return found
}
