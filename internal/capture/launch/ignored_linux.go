package launch

import (
	"encoding/binary"
	"io"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/internal/crash/symbols"
)

const signalCount = 65

// startupHandlers returns each signal's handler from before the Go runtime installed its own. Only the
// runtime's private table knows them, so this reads it as a debugger would. In a stripped binary it
// finds nothing, which leaves signal.Ignored, and that tells only of SIGHUP and SIGINT.
var startupHandlers = sync.OnceValue(func() (handlers [signalCount]uint64) {
	executable, err := symbols.Open("/proc/self/exe")
	if err != nil {
		return handlers
	}
	defer executable.Close()
	table, tableBytes, _ := executable.Lookup("runtime.fwdSig")
	landmark, _, _ := executable.Lookup("runtime.GC")
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return handlers
	}
	defer memory.Close()
	if table != 0 && tableBytes == uint64(binary.Size(handlers)) && landmark != 0 {
		address := table + uint64(reflect.ValueOf(runtime.GC).Pointer()) - landmark
		_ = binary.Read(io.NewSectionReader(memory, int64(address), 8*signalCount), binary.NativeEndian, &handlers) // all or nothing
	}
	return handlers
})

func wasIgnored(sig os.Signal) bool {
	const ignore = 1 // SIG_IGN
	number, ok := sig.(syscall.Signal)
	return signal.Ignored(sig) || ok && startupHandlers()[number] == ignore
}

// withInheritedSignals calls start with the signals ignored that were when gpuscope began, so that a
// child inherits them as it would have. Left alone, Go would reset them to their defaults.
func withInheritedSignals(start func()) {
	for number := syscall.Signal(1); number < signalCount; number++ {
		if wasIgnored(number) {
			signal.Ignore(number)
		}
	}
	start()
	// While SIGCHLD is ignored, the kernel discards exit statuses.
	if wasIgnored(unix.SIGCHLD) {
		signal.Notify(make(chan os.Signal, 1), unix.SIGCHLD)
	}
}
