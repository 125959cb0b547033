package report

import (
	"fmt"
	"strconv"
)

// IncidentKind says what sort of thing went wrong. Later releases may add kinds.
type IncidentKind string

// The kinds of incident.
const (
	Crash       IncidentKind = "crash"         // a fault or an abort ended a process
	FailedStart IncidentKind = "failed-start"  // a process exited from the loader, or from an initialiser
	FailedExit  IncidentKind = "failed-exit"   // a process that had loaded a stub of the driver exited with a failure
	Hang        IncidentKind = "hang"          // the stacks of a living process were taken
	OutOfMemory IncidentKind = "out-of-memory" // the system killed a process for its memory
	GPUFault    IncidentKind = "gpu-fault"
	GPUHang     IncidentKind = "gpu-hang" // a kernel that was running when a hang's stacks were taken
	GPUFull     IncidentKind = "gpu-out-of-memory"
)

// The phases of a process.
const (
	PhaseLoading     = "loading"
	PhaseInitialiser = "initialiser"
	PhaseMain        = "main"
	PhaseExit        = "exit"
)

// The kinds of access.
const (
	AccessRead    = "read"
	AccessWrite   = "write"
	AccessExecute = "execute"
)

// What lay at the target of an access, where that is not a module or plain memory.
const (
	RegionUnmapped     = "unmapped"
	RegionNonCanonical = "non-canonical"
	RegionStackGuard   = "stack guard"
	RegionReadOnly     = "read-only"
	RegionNoAccess     = "no access"
)

// Hex is an address or a code, such as "0x10". It is empty if not known.
type Hex string

// HexOf writes a number.
func HexOf(number uint64) Hex { return Hex(fmt.Sprintf("%#x", number)) }

// Value reads the number back.
func (h Hex) Value() (number uint64, known bool) {
	number, err := strconv.ParseUint(string(h), 0, 64)
	return number, err == nil
}

// Incident holds the facts of a crash, a fault or a hang, in terms that suit any OS. What is not known is zero.
type Incident struct {
	Kind IncidentKind `json:"kind"`
	Name string       `json:"name,omitempty"` // the symbol of the signal, exception or error
	Code Hex          `json:"code,omitempty"` // its number
	// Reason refines the name: "SEGV_MAPERR", "SI_USER", or for a hang "timeout".
	Reason string `json:"reason,omitempty"`

	Process uint32 `json:"pid,omitempty"`
	Thread  uint32 `json:"tid,omitempty"`
	Program string `json:"program,omitempty"` // the executable's path
	Time    int64  `json:"time_ns,omitempty"` // since Run.Start
	Sender  uint32 `json:"sender_pid,omitempty"`

	Module string `json:"module,omitempty"` // of the instruction that failed
	Offset Hex    `json:"offset,omitempty"`
	Access string `json:"access,omitempty"`
	Target Hex    `json:"target,omitempty"`
	Region string `json:"region,omitempty"`
	Phase  string `json:"phase,omitempty"`

	Message   string `json:"message,omitempty"`   // from the C library's abort, the loader or a checker
	Exception string `json:"exception,omitempty"` // the type of an uncaught one

	Initialiser string `json:"initialiser,omitempty"` // the module whose initialiser was running
	Missing     string `json:"missing,omitempty"`     // a library, symbol or symbol version
	// NeededBy leads from whoever needs Initialiser or Missing up to the program, or to whoever opened them.
	NeededBy []string `json:"needed_by,omitempty"`
	Searched []string `json:"searched,omitempty"`

	Frames       []StackFrame   `json:"frames,omitempty"` // innermost first; for a GPU fault, the device's
	ScriptFrames []StackFrame   `json:"script_frames,omitempty"`
	Registers    map[string]Hex `json:"registers,omitempty"`
	Threads      []Stack        `json:"threads,omitempty"` // all of them, with the failing one first

	Modules     []Module          `json:"modules,omitempty"`     // in load order
	Environment map[string]string `json:"environment,omitempty"` // what bears on the GPU and on loading
	Stderr      []string          `json:"stderr,omitempty"`      // its last lines
	PeakBytes   uint64            `json:"peak_bytes,omitempty"`  // of resident memory

	Device     string      `json:"device,omitempty"`
	Kernel     string      `json:"kernel,omitempty"`
	Block      *[3]uint32  `json:"block,omitempty"`
	GPUThread  *[3]uint32  `json:"gpu_thread,omitempty"`
	Allocation *Allocation `json:"allocation,omitempty"` // the one nearest to the target
	Repeats    int         `json:"repeats,omitempty"`    // further threads that failed at the same place

	// The rest come from a trace's events.
	LastCalls    []ThreadCalls `json:"last_calls,omitempty"`
	FirstFailure *CallResult   `json:"first_failure,omitempty"`
	Unfinished   []Launches    `json:"unfinished_work,omitempty"`
	Allocations  []Allocation  `json:"allocations,omitempty"` // the largest live ones
	LiveBytes    uint64        `json:"live_bytes,omitempty"`
}

// Ways in which a frame was found, surest first.
const (
	FoundInRegisters    = "registers"
	FoundByUnwindTable  = "unwind table"
	FoundOnStackTop     = "top of stack"
	FoundByFramePointer = "frame pointer"
)

// StackFrame is one function of a call stack.
type StackFrame struct {
	Module   string `json:"module,omitempty"`
	Offset   Hex    `json:"offset,omitempty"` // from the module's base
	Address  Hex    `json:"address,omitempty"`
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Found    string `json:"found,omitempty"`
	// Inlined is set if the function was inlined into the next frame's.
	Inlined bool `json:"inlined,omitempty"`
	// Interrupted is set if a signal's handler was called from here.
	Interrupted bool `json:"interrupted,omitempty"`
	// Skipped counts the frames between this one and the next that were left out.
	Skipped int `json:"skipped,omitempty"`
}

// Stack is one thread's.
type Stack struct {
	Thread       uint32       `json:"tid"`
	Name         string       `json:"name,omitempty"`
	Frames       []StackFrame `json:"frames"`
	ScriptFrames []StackFrame `json:"script_frames,omitempty"`
	// Cut says why the frames stop short of the thread's start.
	Cut string `json:"cut,omitempty"`
}

// Reasons for Stack.Cut.
const (
	CutDamaged    = "the stack is damaged from here on"
	CutNoTable    = "there is no unwind table for the last frame"
	CutUnreadable = "the rest of the stack could not be read"
	CutNotStopped = "the thread would not stop; it is stuck inside the kernel"
)

// Module is an executable or a library.
type Module struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`
	BuildID string `json:"build_id,omitempty"`
	Base    Hex    `json:"base,omitempty"`
	Size    uint64 `json:"size,omitempty"`
}

// CallResult is one API call.
type CallResult struct {
	Name       string `json:"name"`
	Kernel     string `json:"kernel,omitempty"` // that it launches
	Error      string `json:"error,omitempty"`
	Unfinished bool   `json:"unfinished,omitempty"`
	Thread     uint32 `json:"tid"`
	Time       int64  `json:"time_ns"`
}

// ThreadCalls are a thread's last calls, oldest first.
type ThreadCalls struct {
	Thread uint32       `json:"tid"`
	Calls  []CallResult `json:"calls"`
}

// Launches is device work of one name.
type Launches struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
	First int64  `json:"first_ns"` // when it was first issued
}

// Allocation is a block of device memory.
type Allocation struct {
	Address Hex    `json:"address,omitempty"`
	Bytes   uint64 `json:"bytes"`
	Device  string `json:"device,omitempty"`
	Time    int64  `json:"time_ns,omitempty"`
	Pool    string `json:"pool,omitempty"` // as in Process.Pool
}
