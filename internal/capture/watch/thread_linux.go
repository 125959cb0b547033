package watch

// How other goroutines get work done on the watcher's thread, which spends its life inside wait4.

import (
	"os"
	"os/signal"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
)

// doorbell is a real-time signal that nothing else in gpuscope uses.
const doorbell = unix.Signal(62)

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

// prepareToWait makes the doorbell end a wait, where Go would have it restarted, and spares gpuscope a SIGCHLD
// for each stop. It comes after the program's start, so that the program inherits none of it.
func prepareToWait() {
	const restart, noStops, flags = 0x10000000, 1, 1
	signal.Notify(make(chan os.Signal, 1), doorbell)
	launch.ChangeAction(doorbell, func(action *launch.Action) { action[flags] &^= restart })
	launch.ChangeAction(unix.SIGCHLD, func(action *launch.Action) { action[flags] |= noStops })
	var set unix.Sigset_t
	set.Val[0] = 1 << (doorbell - 1)
	_ = unix.PthreadSigmask(unix.SIG_UNBLOCK, &set, nil) // it fails only for a bad argument
}

// begin runs the first request.
func (w *Watcher) begin(request func()) {
	finished := make(chan struct{})
	w.requests <- func() {
		defer close(finished)
		request()
	}
	<-finished
}

// do has a function run, unless the watcher has ended. It rings until it is heard, as a ring may come just
// before the wait.
func (w *Watcher) do(request func()) {
	heard, requests := make(chan struct{}), w.requests
	for again := time.After(time.Millisecond); ; {
		select {
		case requests <- func() { close(heard); request() }:
			requests = nil
		case <-again:
			again = time.After(time.Millisecond)
		case <-heard:
			return
		case <-w.done:
			return
		}
		_ = unix.Tgkill(unix.Getpid(), w.thread, doorbell) // the thread may have ended
	}
}
