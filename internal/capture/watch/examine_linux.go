package watch

import (
	"fmt"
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
			e, err := wait(task, unix.WNOHANG)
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
func (w *Watcher) examine(pid int, snapshot *autopsy.Snapshot) *autopsy.Case {
	if len(snapshot.Threads) == 0 {
		return nil
	}
	task := int(snapshot.Threads[0].ID)
	memory, _ := os.Open(procPath(task, "mem")) // a process that forbids dumps still has its registers
	defer memory.Close()
	snapshot.Process, snapshot.Memory, snapshot.Mappings = uint32(pid), memory, mappingsOf(task)
	snapshot.Auxiliary, snapshot.Executable, snapshot.Environment = []byte(readText(procPath(task, "auxv"))), executableOf(task), launch.EnvironmentOf(task)
	snapshot.Directory, _ = os.Readlink(procPath(task, "cwd"))
	w.variables = append(w.variables, snapshot.Environment...)
	executable := snapshot.Executable
	snapshot.Executable = strings.TrimSuffix(executable, autopsy.Deleted)
	snapshot.Locate = func(m autopsy.Mapping) string {
		switch {
		case m.Path == executable:
			return procPath(task, "exe")
		case strings.HasSuffix(m.Path, autopsy.Deleted): // only root may open these
			return procPath(pid, fmt.Sprintf("map_files/%x-%x", m.Start, m.End))
		}
		return procPath(task, "root") + m.Path
	}
	return autopsy.Examine(snapshot)
}

// record keeps the incidents in order, and lets the program go on while each is worked out.
func (w *Watcher) record(conclude func() report.Incident) *report.Incident {
	incident, at := new(report.Incident), w.woke.Sub(w.Origin).Nanoseconds()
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
		w.takeStacks(task, "SIGQUIT")
		return false
	}
	if !w.mayExamine(pid) {
		return false
	}
	found := w.examine(pid, &autopsy.Snapshot{Kind: report.Crash, Signal: signalOf(task), Threads: w.freeze(pid, task)})
	incident := w.record(func() report.Incident { return found.Conclude(&w.Symbols) })
	if w.Hold == nil {
		return false
	}
	w.examiners.Wait()
	w.hold(&heldProcess{pid, task, sig}, *incident)
	return true
}

// examineExit looks for a process that the loader, an initialiser or a stub of the driver has ended.
func (w *Watcher) examineExit(pid int, status unix.WaitStatus) {
	const loaderFailed = 127
	if code := status.ExitStatus(); code <= 0 || pid != w.first && code != loaderFailed || !w.mayExamine(pid) {
		return
	}
	snapshot := &autopsy.Snapshot{Kind: report.FailedStart, Threads: []autopsy.Thread{threadOf(pid)}}
	found := w.examine(pid, snapshot)
	if !found.HasLoaderFrame() && !found.HasStubDriver() {
		found.Close()
		return
	}
	w.record(func() report.Incident {
		path := found.Loader()
		incident := found.Conclude(&w.Symbols)
		switch {
		case path != "":
			addMissing(&incident, loader.Ask(path, snapshot.Executable, snapshot.Directory, snapshot.Environment).Problems, found.Mentions)
		case incident.Phase == report.PhaseInitialiser:
		case found.HasStubDriver():
			incident.Kind = report.FailedExit
		default:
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
