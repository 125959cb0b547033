package watch

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/crash/autopsy"
	"github.com/gpuscope/gpuscope/internal/crash/loader"
	"github.com/gpuscope/gpuscope/report"
)

const (
	// maxIncidents bounds the work for a program whose children crash all day. The first process is always examined.
	maxIncidents = 16
	// stopTime is how long a thread gets to stop. One that is stuck in a driver never does.
	stopTime = 500 * time.Millisecond
)

// freeze stops a process's threads, apart from one that has stopped already. What stopped each is left
// pending, so handling that sets it going again.
func (w *Watcher) freeze(pid, stopped int) (threads []autopsy.Thread) {
	tasks := slices.DeleteFunc(tasksOf(pid), func(task int) bool { return task == stopped || readStatus(task).isZombie })
	waiting := slices.DeleteFunc(slices.Clone(tasks), func(task int) bool {
		return slices.ContainsFunc(w.pending, func(e event) bool { return e.task == task }) || request(unix.PTRACE_INTERRUPT, task, 0) != nil
	})
	for deadline := time.Now().Add(stopTime); len(waiting) > 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		waiting = slices.DeleteFunc(waiting, func(task int) bool {
			e, err := poll(task)
			if e.task > 0 {
				w.pending = append(w.pending, e)
			}
			return err != nil || e.task > 0
		})
	}
	if stopped != 0 {
		tasks = slices.Insert(tasks, 0, stopped)
	} else if at := slices.Index(tasks, pid); at > 0 {
		tasks[0], tasks[at] = tasks[at], tasks[0]
	}
	for _, task := range tasks {
		threads = append(threads, threadOf(task))
	}
	return threads
}

func threadOf(task int) autopsy.Thread {
	return autopsy.Thread{ID: uint32(task), Name: strings.TrimSpace(readText(procPath(task, "comm"))), Registers: registersOf(task)}
}

// examine completes a snapshot that has its threads. It gives nil if the process has gone.
func examine(pid int, snapshot *autopsy.Snapshot) *autopsy.Case {
	if len(snapshot.Threads) == 0 {
		return nil
	}
	task := int(snapshot.Threads[0].ID)
	memory, _ := os.Open(procPath(task, "mem")) // a process that forbids dumps still has its registers
	defer memory.Close()
	snapshot.Process, snapshot.Memory, snapshot.Mappings, snapshot.Root = uint32(pid), memory, mappingsOf(task), procPath(task, "root")
	snapshot.Auxiliary, snapshot.Executable, snapshot.Environment = []byte(readText(procPath(task, "auxv"))), executableOf(task), launch.EnvironmentOf(task)
	snapshot.Directory, _ = os.Readlink(procPath(task, "cwd"))
	return autopsy.Examine(snapshot)
}

// record keeps the incidents in order, and lets the program go on while each is worked out.
func (w *Watcher) record(conclude func() report.Incident) *report.Incident {
	incident, at := new(report.Incident), time.Since(w.Origin).Nanoseconds()
	w.incidents = append(w.incidents, incident)
	w.examiners.Go(func() {
		*incident = conclude()
		incident.Time = at
	})
	return incident
}

func (w *Watcher) mayExamine(pid int) bool {
	known := w.processes[pid]
	if known == nil || known.examined || w.killing || pid != w.first && len(w.incidents) >= maxIncidents {
		return false
	}
	known.examined = true
	return true
}

// examineCrash reports whether it has kept the process stopped.
func (w *Watcher) examineCrash(pid, task int, sig unix.Signal) (held bool) {
	if sig == unix.SIGQUIT {
		w.takeStacksFrom(task, "SIGQUIT")
		return false
	}
	if !w.mayExamine(pid) {
		return false
	}
	found := examine(pid, &autopsy.Snapshot{Kind: report.Crash, Signal: signalOf(task), Threads: w.freeze(pid, task)})
	incident := w.record(func() report.Incident { return found.Conclude(&w.Symbols) })
	if w.Hold == nil {
		return false
	}
	w.examiners.Wait()
	w.hold(&heldProcess{pid, task, sig}, *incident)
	return true
}

// examineExit looks for a process that the loader, or an initialiser, has ended.
func (w *Watcher) examineExit(pid int, status unix.WaitStatus) {
	const loaderFailed = 127
	if code := status.ExitStatus(); code <= 0 || pid != w.first && code != loaderFailed || !w.mayExamine(pid) {
		return
	}
	snapshot := &autopsy.Snapshot{Kind: report.FailedStart, Threads: []autopsy.Thread{threadOf(pid)}}
	found := examine(pid, snapshot)
	if !found.HasLoaderFrame() {
		found.Close()
		return
	}
	w.record(func() report.Incident {
		path := found.Loader()
		incident := found.Conclude(&w.Symbols)
		if path != "" {
			addMissing(&incident, loader.Ask(path, snapshot.Executable, snapshot.Directory, snapshot.Environment).Problems, found.Mentions)
		} else if incident.Phase != report.PhaseInitialiser {
			return report.Incident{}
		}
		incident.Code = report.HexOf(uint64(status.ExitStatus()))
		return incident
	})
}

// addMissing takes the problem that the loader was speaking of, since a lazy symbol may be one of many.
func addMissing(incident *report.Incident, problems []loader.Problem, mentions func(string) bool) {
	if len(problems) == 0 {
		return
	}
	problem := problems[max(slices.IndexFunc(problems, func(p loader.Problem) bool { return len(p.Searched) > 0 || mentions(p.Message) }), 0)]
	incident.Missing, incident.Message, incident.NeededBy, incident.Searched = problem.Missing, problem.Message, problem.NeededBy, problem.Searched
}

func (w *Watcher) noteIfOutOfMemory(e event, executable string) {
	if countOOMKills() <= w.oomKills || e.task != w.first && len(w.incidents) >= maxIncidents {
		return
	}
	w.oomKills++
	w.record(func() report.Incident {
		return report.Incident{Kind: report.OutOfMemory, Name: "SIGKILL", Code: report.HexOf(uint64(unix.SIGKILL)), Process: uint32(e.task),
			Program: executable, PeakBytes: uint64(e.usage.Maxrss) << 10}
	})
}

func (w *Watcher) examineHang(pid int, reason string) { w.examineHangFrom(pid, 0, reason) }

func (w *Watcher) examineHangFrom(pid, stopped int, reason string) {
	if found := examine(pid, &autopsy.Snapshot{Kind: report.Hang, Reason: reason, Threads: w.freeze(pid, stopped)}); found != nil {
		w.record(func() report.Incident { return found.Conclude(&w.Symbols) })
	}
}

func (w *Watcher) takeStacks(reason string) { w.takeStacksFrom(0, reason) }

// takeStacksFrom examines every process of the program. Ctrl-\ comes here both from gpuscope's own signal
// and from each of theirs, which is one request.
func (w *Watcher) takeStacksFrom(stopped int, reason string) {
	if reason == "SIGQUIT" && time.Since(w.lastHang) < time.Second {
		return
	}
	members, before := family(w.first), len(w.incidents)
	for _, pid := range members {
		_ = w.attach(pid) // the reason is noted
		if own := readStatus(stopped).process == pid; (w.tasks[pid] || own) && len(w.incidents) < before+maxIncidents {
			w.examineHangFrom(pid, map[bool]int{true: stopped}[own], reason)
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
	w.takeStacks("timeout")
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
