package autopsy

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/crash/unwind"
	"github.com/gpuscope/gpuscope/report"
)

// Linux's numbers, which are the same wherever a core is read.
const (
	sigILL, sigABRT, sigBUS, sigFPE, sigSEGV = 4, 6, 7, 8, 11

	fromKernel = 0x80 // SI_KERNEL: a fault with no address
	// These codes are our own, for a fault that its handler raised again.
	againWithAddress, againWithout = 0x7e, 0x7f
)

var signalNames = map[int32]string{3: "SIGQUIT", sigILL: "SIGILL", 5: "SIGTRAP", sigABRT: "SIGABRT", sigBUS: "SIGBUS", sigFPE: "SIGFPE", sigSEGV: "SIGSEGV",
	24: "SIGXCPU", 25: "SIGXFSZ", 31: "SIGSYS"}

// faultReasons are by si_code, from 1.
var faultReasons = map[int32][]string{
	sigILL:  strings.Fields("ILL_ILLOPC ILL_ILLOPN"),
	sigBUS:  strings.Fields("BUS_ADRALN BUS_ADRERR BUS_OBJERR BUS_MCEERR_AR BUS_MCEERR_AO"),
	sigFPE:  strings.Fields("FPE_INTDIV FPE_INTOVF FPE_FLTDIV FPE_FLTOVF FPE_FLTUND FPE_FLTRES FPE_FLTINV"),
	sigSEGV: strings.Fields("SEGV_MAPERR SEGV_ACCERR SEGV_BNDERR SEGV_PKUERR"),
}

// DumpsCore reports whether a signal's default action is to crash the process.
func DumpsCore(number int) bool { return signalNames[int32(number)] != "" }

func (s Signal) isFault() bool { return faultReasons[s.Number] != nil && s.Code > 0 }

func (s Signal) describe(incident *report.Incident) {
	if s.Number == 0 {
		return
	}
	if incident.Name, incident.Code = signalNames[s.Number], report.HexOf(uint64(s.Number)); incident.Name == "" {
		incident.Name = fmt.Sprint("signal ", s.Number)
	}
	switch reasons := faultReasons[s.Number]; {
	case s.Code == fromKernel:
		incident.Reason = "SI_KERNEL"
	case s.Code > 0 && int(s.Code) <= len(reasons):
		incident.Reason = reasons[s.Code-1]
	case s.Code <= 0 && uint32(s.Detail) != incident.Process:
		incident.Reason, incident.Sender = "SI_USER", uint32(s.Detail)
	}
}

var systemCall = []byte{0x0f, 0x05}

// original sees through a handler that raised the signal again or aborted, as Python's faulthandler and
// crash reporters do. It returns the first fault, and the index of its frame.
func (c *Case) original(frames []unwind.Frame) (Signal, int) {
	// Places in the kernel's rt_sigframe, from where the handler returns to.
	const trapNumber, faultAddress, signalInfo, pageFault = 200, 216, 304, 14
	at := slices.IndexFunc(frames, func(frame unwind.Frame) bool { return frame.Interrupted })
	if c.Signal.Code > 0 || uint32(c.Signal.Detail) != c.Process {
		return c.Signal, 0
	}
	if at < 1 { // if the handler had it blocked, it arrives once the thread is back at the fault
		if faultReasons[c.Signal.Number] != nil && !bytes.HasPrefix(c.codeAt(frames[0].Registers[unwind.PC]-2), systemCall) {
			return Signal{Number: c.Signal.Number, Code: againWithout}, 0
		}
		return c.Signal, 0
	}
	saved := frames[at-1].Registers[unwind.SP]
	switch isPageFault := c.pointer(saved+trapNumber) == pageFault; {
	case isPageFault && (c.Signal.Number == sigSEGV || c.Signal.Number == sigBUS):
		return Signal{c.Signal.Number, againWithAddress, c.pointer(saved + faultAddress)}, at
	case faultReasons[c.Signal.Number] != nil:
		return Signal{Number: c.Signal.Number, Code: againWithout}, at
	}
	if info := c.Read(saved+signalInfo, SignalInfoBytes); len(info) == SignalInfoBytes && c.Signal.Number == sigABRT && ParseSignal(info).isFault() {
		return ParseSignal(info), at
	}
	return c.Signal, 0
}
