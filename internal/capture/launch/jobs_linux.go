package launch

import (
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stopAfterProgram puts off Ctrl-Z for a moment. A watched program gets its signals through gpuscope, so if
// gpuscope stopped first, the program's other threads would run on.
func stopAfterProgram() {
	const delay = 150 * time.Millisecond
	received := make(chan os.Signal, 8)
	signal.Notify(received, append(slices.DeleteFunc([]os.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU}, wasIgnored), unix.SIGCONT)...)
	var due <-chan time.Time
	var stop syscall.Signal
	for {
		select {
		case sig := <-received:
			if sig == unix.SIGCONT {
				due = nil
			} else if due == nil {
				due, stop = time.After(delay), sig.(syscall.Signal)
			}
		case <-due:
			due = nil
			takeDefaultAction(stop)
		}
	}
}

// takeDefaultAction goes round Go, which cannot give a signal back. SIGSTOP would not do: with no shell to
// continue it, as in a container, the kernel drops these signals but not that one.
func takeDefaultAction(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var saved Action
	ChangeAction(sig, func(action *Action) { saved, *action = *action, Action{} })
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig) // a thread can always signal itself
	ChangeAction(sig, func(action *Action) { *action = saved })
}

// Action is the kernel's struct sigaction: a handler, flags, a restorer and a mask. As zeros, it is the default.
type Action [4]uint64

// ChangeAction changes what a signal does to gpuscope, behind Go's back.
func ChangeAction(sig syscall.Signal, change func(*Action)) {
	const maskBytes = 8
	var action Action
	// The calls fail only for a bad signal.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), 0, uintptr(unsafe.Pointer(&action)), maskBytes, 0, 0)
	change(&action)
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&action)), 0, maskBytes, 0, 0)
}
