package watch

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/internal/crash/autopsy"
)

// registers is x86-64's user_regs_struct.
type registers = [27]uint64

const rax, rdx, rsi, rdi, systemCall, rip, rsp = 10, 12, 13, 14, 15, 16, 19

func request(kind, task int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(kind), uintptr(task), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// moveRegisters fails for a 32-bit thread, whose set is smaller.
func moveRegisters(kind, task int, words *registers) bool {
	const general = 1 // NT_PRSTATUS
	vector := unix.Iovec{Base: (*byte)(unsafe.Pointer(words))}
	vector.SetLen(int(unsafe.Sizeof(*words)))
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(kind), uintptr(task), general, uintptr(unsafe.Pointer(&vector)), 0, 0)
	return errno == 0 && uintptr(vector.Len) == unsafe.Sizeof(*words)
}

func registersOf(task int) *registers {
	if words := new(registers); moveRegisters(unix.PTRACE_GETREGSET, task, words) {
		return words
	}
	return nil
}

func signalOf(task int) autopsy.Signal {
	var info [128]byte
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(task), 0, uintptr(unsafe.Pointer(&info)), 0, 0)
	return autopsy.ParseSignal(info[:])
}

func isLeader(task int) bool { return unix.Tgkill(task, task, 0) != unix.ESRCH } //nolint:errorlint // a bare errno

// restartIfInterrupted undoes an EINTR that only the watching caused, as in epoll_wait, by asking the kernel
// to restart the call unless a handler runs.
func restartIfInterrupted(task int, onlyByWatching func() bool) {
	const restartUnlessHandled = 514 // ERESTARTNOHAND
	words := registersOf(task)
	if words != nil && int64(words[systemCall]) >= 0 && -words[rax] == uint64(unix.EINTR) && onlyByWatching() {
		words[rax] = ^uint64(restartUnlessHandled - 1)
		moveRegisters(unix.PTRACE_SETREGSET, task, words)
	}
}

// execAgain has a process that has just made an exec repeat it once it is let go, since an exec under ptrace
// gains no privileges. Its stack holds its arguments, and its first instruction is about to be replaced anyway.
func execAgain(pid int, path string) {
	execve := []byte{0xb8, 59, 0, 0, 0, 0x0f, 0x05, 0x0f, 0x0b} // mov eax, 59; syscall; ud2
	words, count := registersOf(pid), make([]byte, 8)
	if words == nil {
		return
	}
	words[rdi] = words[rsp] - uint64(len(path)) - 256
	_, countErr := unix.PtracePeekData(pid, uintptr(words[rsp]), count)
	_, pathErr := unix.PtracePokeData(pid, uintptr(words[rdi]), append([]byte(path), 0))
	if countErr != nil || pathErr != nil {
		return
	}
	words[rsi], words[rdx] = words[rsp]+8, words[rsp]+16+8*binary.NativeEndian.Uint64(count)
	if _, err := unix.PtracePokeText(pid, uintptr(words[rip]), execve); err == nil {
		moveRegisters(unix.PTRACE_SETREGSET, pid, words)
	}
}
