package watch

import (
	"cmp"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/internal/crash/autopsy"
	"github.com/gpuscope/gpuscope/report"
)

// examineHang is given a thread of the process that has stopped already, or 0.
func (w *Watcher) examineHang(pid, stopped int, reason string) {
	if found := w.examine(pid, &autopsy.Snapshot{Kind: report.Hang, Reason: reason, Threads: w.freeze(pid, stopped)}); found != nil {
		w.record(func() report.Incident { return found.Conclude(&w.Symbols) })
	}
}

// takeStacks examines every process of the program. Ctrl-\ comes here both from gpuscope's own signal
// and from each of theirs, which is one request.
func (w *Watcher) takeStacks(stopped int, reason string) {
	if reason == "SIGQUIT" && time.Since(w.lastHang) < time.Second {
		return
	}
	w.woke = time.Now()
	members, before := family(w.first), len(w.incidents)
	for _, pid := range members {
		w.attach(pid)
		if own := readStatus(stopped).process == pid; (w.tasks[pid] || own) && len(w.incidents) < before+maxIncidents {
			w.examineHang(pid, map[bool]int{true: stopped}[own], reason)
		}
	}
	if w.lastHang = time.Now(); len(w.incidents) == before {
		first := report.Incident{Kind: report.Hang, Reason: reason, Process: uint32(w.first), Program: cmp.Or(w.processes[w.first], &process{}).executable}
		w.record(func() report.Incident { return first })
	}
}

func (w *Watcher) timeOut() {
	if w.held != nil {
		return
	}
	w.takeStacks(0, "timeout")
	w.killing = true
	members := family(w.first)
	w.examiners.Go(func() {
		if w.BeforeKill != nil {
			w.BeforeKill(members)
		}
		for _, pid := range members {
			_ = unix.Kill(pid, unix.SIGKILL) // it may have ended
		}
	})
}
