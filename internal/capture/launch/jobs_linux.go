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
	var action [4]uint64 // the kernel's struct sigaction, which as zeros is SIG_DFL
	swap := func() {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&action)), uintptr(unsafe.Pointer(&action)), 8, 0, 0)
	}
	swap()
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig) // a thread can always signal itself
	swap()
}
