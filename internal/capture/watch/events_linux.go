package watch

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/crash/autopsy"
)

// Requests to a thread fail only once it has been killed, and then its end is the next event. So their
// errors are dropped.

func (w *Watcher) optionsFor(task int) uintptr {
	options := unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC
	if w.FollowAll {
		options |= unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	}
	if isLeader(task) {
		options |= unix.PTRACE_O_TRACEEXIT
	}
	return uintptr(options)
}

// takeOver swaps the old kind of tracing, which is all that Go can start a process with, for PTRACE_SEIZE,
// under which job control works. The process has run no instruction yet.
func (w *Watcher) takeOver(pid int) {
	stopped := func() bool {
		e, err := wait(pid, unix.WUNTRACED)
		for errors.Is(err, unix.EINTR) {
			e, err = wait(pid, unix.WUNTRACED)
		}
		if err == nil && !e.status.Stopped() {
			w.pending = append(w.pending, e)
		}
		return err == nil && e.status.Stopped()
	}
	if stopped() && request(unix.PTRACE_DETACH, pid, uintptr(unix.SIGSTOP)) == nil && stopped() {
		delete(w.processes, pid)
		w.attach(pid)
		_ = unix.Kill(pid, unix.SIGCONT)
	}
}

// attach notes the reason if the process stays unwatched.
func (w *Watcher) attach(pid int) {
	if w.processes[pid] != nil {
		return
	}
	executable := executableOf(pid)
	w.processes[pid] = &process{executable: executable}
	if executable == "" || !w.mayWatch(executable, launch.EnvironmentOf(pid)) {
		return
	}
	err := w.seizeAll(pid)
	if errors.Is(err, unix.EPERM) && readStatus(pid).tracer != 0 {
		w.noteUnwatched(executable, "a debugger is attached to it")
	} else if errors.Is(err, unix.EPERM) && executableOf(pid) != "" {
		w.noteUnwatched(executable, forbidden)
	}
}

// seizeAll goes round until no thread is new, as one that is not yet watched may start another.
func (w *Watcher) seizeAll(pid int) error {
	seized, failure := false, os.ErrNotExist
	for tried, fresh := map[int]bool{}, true; fresh; {
		fresh = false
		for _, task := range tasksOf(pid) {
			if tried[task] {
				continue
			}
			tried[task] = true
			if err := request(unix.PTRACE_SEIZE, task, w.optionsFor(task)); err == nil {
				w.tasks[task], seized, fresh = true, true, true
			} else {
				failure = err
			}
		}
	}
	if seized {
		return nil
	}
	return failure
}

func (w *Watcher) handle(e event) {
	if w.woke = time.Now(); !e.status.Stopped() {
		w.ended(e)
		return
	}
	task, sig := e.task, e.status.StopSignal()
	if !w.tasks[task] {
		w.tasks[task] = true
		_ = request(unix.PTRACE_SETOPTIONS, task, w.optionsFor(task))
		if isLeader(task) {
			w.processes[task] = &process{executable: executableOf(task)}
		}
	}
	switch e.status >> 16 {
	case 0:
		w.signalled(task, sig)
		return
	case unix.PTRACE_EVENT_STOP:
		if sig != unix.SIGTRAP { // job control
			_ = request(unix.PTRACE_LISTEN, task, 0)
			return
		}
		restartIfInterrupted(task, func() bool { return true })
	case unix.PTRACE_EVENT_EXEC:
		if !w.execed(task) {
			return
		}
	case unix.PTRACE_EVENT_EXIT:
		if message, err := unix.PtraceGetEventMsg(task); err == nil {
			w.examineExit(task, unix.WaitStatus(message))
		}
	}
	_ = request(unix.PTRACE_CONT, task, 0)
}

var ignoredByDefault = []unix.Signal{unix.SIGCHLD, unix.SIGCONT, unix.SIGURG, unix.SIGWINCH}

func (w *Watcher) signalled(task int, sig unix.Signal) {
	bit := uint64(1) << (sig - 1)
	if autopsy.DumpsCore(int(sig)) {
		if status := readStatus(task); (status.caught|status.ignored)&bit == 0 && w.examineCrash(status.process, task, sig) {
			return
		}
	}
	// The kernel drops an ignored signal at once, unless the process is traced. Then it cuts a wait short.
	restartIfInterrupted(task, func() bool {
		status := readStatus(task)
		return status.ignored&bit != 0 || status.caught&bit == 0 && slices.Contains(ignoredByDefault, sig)
	})
	_ = request(unix.PTRACE_CONT, task, uintptr(sig))
}

// execed reports whether the new program is still watched.
func (w *Watcher) execed(pid int) bool {
	executable := executableOf(pid)
	w.processes[pid] = &process{executable: executable}
	if w.mayWatch(executable, launch.EnvironmentOf(pid)) {
		_ = request(unix.PTRACE_SETOPTIONS, pid, w.optionsFor(pid))
		return true
	}
	if w.conflicts[executable] == privileged && filepath.IsAbs(executable) {
		execAgain(pid, executable)
	}
	delete(w.tasks, pid)
	_ = request(unix.PTRACE_DETACH, pid, 0)
	return false
}

func (w *Watcher) ended(e event) {
	if gone := w.processes[e.task]; gone != nil && e.status.Signaled() && e.status.Signal() == unix.SIGKILL && !w.killing {
		w.noteIfOutOfMemory(e, gone.executable)
	}
	delete(w.tasks, e.task)
	delete(w.processes, e.task)
	if e.task == w.first {
		w.status, w.over = e.status, true
	}
}
