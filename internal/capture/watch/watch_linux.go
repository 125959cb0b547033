// Package watch sees crashes from outside a program, through ptrace, and puts no handler in it.
//
// A watched thread stops for each signal, new thread and exec, and never for a system call. A signal that
// would crash the process is examined first; every signal is then passed on as it came.
package watch

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

// Options choose what is watched.
type Options struct {
	// Origin is what the incidents' times count from.
	Origin   time.Time
	NoPtrace bool
	// FollowAll watches every child. Otherwise it is the first process, and those that Attach names.
	FollowAll bool
	// Timeout, if not 0, is when the stacks are taken and the program is killed.
	Timeout time.Duration
	Symbols symbols.Finder
	// BeforeKill, if not nil, is called at the timeout with the processes, while they still run.
	BeforeKill func(pids []int)
	// Hold, if not nil, keeps the first process that crashes stopped, and is told of it.
	Hold func(report.Incident)
}

// Watcher oversees one run. The kernel takes ptrace's requests from one thread only, so all happens on its own.
type Watcher struct {
	Options
	requests chan func()
	done     chan struct{}

	first     int
	status    unix.WaitStatus
	failure   error
	over      bool
	killing   bool
	tasks     map[int]bool
	processes map[int]*process
	pending   []event
	held      *heldProcess
	lastHang  time.Time
	oomKills  int
	conflicts map[string]string

	examiners sync.WaitGroup
	incidents []*report.Incident
	unwatched []string
}

type process struct {
	executable string
	examined   bool
}

type event struct {
	task   int
	status unix.WaitStatus
	usage  unix.Rusage
}

// New must come before gpuscope starts any other child, or the watcher's thread might be that one's parent.
func New(options Options) *Watcher {
	w := &Watcher{Options: options, requests: make(chan func()), done: make(chan struct{}),
		tasks: map[int]bool{}, processes: map[int]*process{}, conflicts: map[string]string{}, oomKills: countOOMKills()}
	go onOwnThread(w.run)
	w.do(func() {})
	return w
}

// onOwnThread ends the thread afterwards, which lets go of all that it still watches. The main one cannot end.
func onOwnThread(run func()) {
	runtime.LockOSThread()
	if unix.Gettid() != unix.Getpid() {
		run()
		return
	}
	defer runtime.UnlockOSThread()
	elsewhere := make(chan struct{})
	go onOwnThread(func() { close(elsewhere); run() })
	<-elsewhere
}

// do runs a function on the watcher's thread and waits for it, unless the watcher has ended.
func (w *Watcher) do(request func()) {
	finished := make(chan struct{})
	select {
	case w.requests <- func() { defer close(finished); request() }:
		<-finished
	case <-w.done:
	}
}

func (w *Watcher) run() {
	defer close(w.done)
	for w.first == 0 && !w.over {
		(<-w.requests)()
	}
	children, signals := make(chan os.Signal, 1), make(chan os.Signal, 4)
	signal.Notify(children, unix.SIGCHLD)
	defer signal.Stop(children)
	signal.Notify(signals, slices.DeleteFunc([]os.Signal{unix.SIGQUIT, unix.SIGINT, unix.SIGTERM, unix.SIGHUP}, signal.Ignored)...)
	defer signal.Stop(signals)
	var timeout <-chan time.Time
	if w.Timeout > 0 {
		timeout = time.After(w.Timeout)
	}
	for !w.over {
		if w.handleNext() {
			select { // there may be more, but a busy program must not starve the rest
			case children <- unix.SIGCHLD:
			default:
			}
			if w.over {
				break
			}
		}
		select {
		case <-children:
		case request := <-w.requests:
			request()
		case <-timeout:
			w.timeOut()
		case received := <-signals:
			if w.held != nil {
				w.release()
			} else if received == unix.SIGQUIT {
				w.takeStacks("SIGQUIT")
			}
		}
	}
	w.handlePending()
}

func (w *Watcher) handleNext() bool {
	if len(w.pending) > 0 {
		w.handlePending()
		return true
	}
	next, err := poll(-1)
	if err != nil {
		w.failure, w.over = err, true
	} else if next.task != 0 {
		w.handle(next)
	}
	return next.task != 0
}

func (w *Watcher) handlePending() {
	for len(w.pending) > 0 {
		next := w.pending[0]
		w.pending = w.pending[1:]
		w.handle(next)
	}
}

// poll gives task 0 if nothing has happened. It leaves the children of gpuscope's other threads alone.
func poll(task int) (e event, err error) {
	e.task, err = unix.Wait4(task, &e.status, unix.WNOHANG|unix.WALL|unix.WNOTHREAD, &e.usage)
	return e, err
}

// Start is for launch.Overseer.
func (w *Watcher) Start(path string, environment []string, start func(traced bool) (*os.Process, error)) (started *os.Process, err error) {
	w.do(func() {
		traced := w.mayWatch(path, environment)
		if started, err = start(traced); traced && errors.Is(err, syscall.EPERM) {
			if started, err = start(false); err == nil {
				w.noteUnwatched(path, forbidden)
			}
			traced = false
		}
		if w.over = err != nil; err != nil {
			return
		}
		w.first, w.processes[started.Pid] = started.Pid, &process{executable: path}
		if traced {
			w.takeOver(started.Pid)
		}
	})
	return started, err
}

// Wait is for launch.Overseer.
func (w *Watcher) Wait() (syscall.WaitStatus, error) {
	<-w.done
	return syscall.WaitStatus(w.status), w.failure
}

// Attach starts to watch a process of the program's, if it is not watched yet.
func (w *Watcher) Attach(pid int) { w.do(func() { _ = w.attach(pid) }) } // the reason is noted

// Results waits for the program's end, and for the frames to be named. It also says what went unwatched, and why.
func (w *Watcher) Results() (incidents []report.Incident, unwatched []string) {
	<-w.done
	w.examiners.Wait()
	incidents = []report.Incident{}
	for _, incident := range w.incidents {
		if incident.Kind != "" {
			incidents = append(incidents, *incident)
		}
	}
	return incidents, w.unwatched
}

// Inspect takes the stacks of a process that gpuscope did not start, and leaves it running.
func Inspect(pid int, finder symbols.Finder) (incidents []report.Incident, err error) {
	w := New(Options{Symbols: finder, Origin: time.Now()})
	w.do(func() {
		if err = w.seizeAll(pid); err == nil {
			w.examineHang(pid, "requested")
		}
		w.over = true
	})
	incidents, _ = w.Results()
	switch tracer := readStatus(pid).tracer; {
	case errors.Is(err, os.ErrNotExist), errors.Is(err, unix.ESRCH), err == nil && len(incidents) == 0:
		return nil, fmt.Errorf("there is no running process %d", pid)
	case err != nil && tracer != 0:
		return nil, fmt.Errorf("process %d is already traced, by process %d; if that is gpuscope, SIGQUIT makes it take the stacks", pid, tracer)
	case err != nil:
		return nil, fmt.Errorf("cannot stop process %d: %w; run this with sudo, or in a container, add the SYS_PTRACE capability", pid, err)
	}
	return incidents, nil
}
