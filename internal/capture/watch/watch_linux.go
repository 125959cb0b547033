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
	requests    chan func()
	ready, done chan struct{}
	thread      int

	first     int
	status    unix.WaitStatus
	failure   error
	over      bool
	killing   bool
	tasks     map[int]bool
	processes map[int]*process
	pending   []event
	held      *heldProcess
	woke      time.Time // when the matter in hand came up
	lastHang  time.Time
	oomKills  int
	conflicts map[string]string

	examiners sync.WaitGroup
	incidents []*report.Incident
	unwatched []string
	variables []string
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
	w := &Watcher{Options: options, requests: make(chan func(), 1), ready: make(chan struct{}), done: make(chan struct{}),
		tasks: map[int]bool{}, processes: map[int]*process{}, conflicts: map[string]string{}, oomKills: countOOMKills()}
	go onOwnThread(w.run)
	<-w.ready
	return w
}

func (w *Watcher) run() {
	defer close(w.done)
	w.thread = unix.Gettid()
	close(w.ready)
	(<-w.requests)() // Start, or Inspect
	for w.handlePending(); !w.over; w.handlePending() {
		select {
		case request := <-w.requests:
			request()
		default:
			w.awaitNext()
		}
	}
}

// awaitNext blocks in the kernel, which lets a stopped thread go on several times sooner than SIGCHLD would.
func (w *Watcher) awaitNext() {
	switch next, err := wait(-1, 0); {
	case err == nil:
		w.handle(next)
	case !errors.Is(err, unix.EINTR):
		w.failure, w.over = err, true
	}
}

func (w *Watcher) followClockAndSignals() {
	signals := make(chan os.Signal, 4)
	for _, sig := range []os.Signal{unix.SIGQUIT, unix.SIGINT, unix.SIGTERM, unix.SIGHUP} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)
	if w.Timeout > 0 {
		defer time.AfterFunc(w.Timeout, func() { w.do(w.timeOut) }).Stop()
	}
	for {
		select {
		case <-w.done:
			return
		case received := <-signals:
			w.do(func() {
				if w.held != nil {
					w.release()
				} else if received == unix.SIGQUIT {
					w.takeStacks(0, "SIGQUIT")
				}
			})
		}
	}
}

func (w *Watcher) handlePending() {
	for len(w.pending) > 0 {
		next := w.pending[0]
		w.pending = w.pending[1:]
		w.handle(next)
	}
}

// wait leaves the children of gpuscope's other threads alone. With WNOHANG, it gives task 0 if nothing has happened.
func wait(task, flags int) (e event, err error) {
	e.task, err = unix.Wait4(task, &e.status, flags|unix.WALL|unix.WNOTHREAD, &e.usage)
	return e, err
}

// Start is for launch.Overseer.
func (w *Watcher) Start(path string, environment []string, start func(traced bool) (*os.Process, error)) (started *os.Process, err error) {
	w.begin(func() {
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
		prepareToWait()
		go w.followClockAndSignals()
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
func (w *Watcher) Attach(pid int) { w.do(func() { w.attach(pid) }) }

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

// Variables has the environments of the processes that were examined. It comes after Results.
func (w *Watcher) Variables() []string { return w.variables }

// Inspect takes the stacks of a process that gpuscope did not start, and leaves it running.
func Inspect(pid int, finder symbols.Finder) (incidents []report.Incident, err error) {
	w := New(Options{Symbols: finder, Origin: time.Now()})
	w.begin(func() {
		if err = w.seizeAll(pid); err == nil {
			w.woke = time.Now()
			w.examineHang(pid, 0, "requested")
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
