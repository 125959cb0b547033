package watch

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/report"
)

type heldProcess struct {
	pid, task int
	sig       unix.Signal
}

// hold lets go of a process and leaves it stopped, so that a debugger can attach.
func (w *Watcher) hold(held *heldProcess, incident report.Incident) {
	_ = unix.Tgkill(held.pid, held.task, unix.SIGSTOP)
	_ = request(unix.PTRACE_DETACH, held.task, 0)
	w.pending = slices.DeleteFunc(w.pending, func(e event) bool {
		return readStatus(e.task).process == held.pid && request(unix.PTRACE_DETACH, e.task, 0) == nil
	})
	w.Hold(incident)
	w.held, w.Hold = held, nil
}

// release lets the crash take its course.
func (w *Watcher) release() {
	_ = unix.Tgkill(w.held.pid, w.held.task, w.held.sig)
	_ = unix.Kill(w.held.pid, unix.SIGCONT)
	w.held = nil
}
