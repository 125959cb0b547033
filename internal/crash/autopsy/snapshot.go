// Package autopsy turns a stopped Linux x86-64 process, or the core of a dead one, into an incident.
package autopsy

import (
	"encoding/binary"
	"io"

	"github.com/gpuscope/gpuscope/internal/crash/unwind"
	"github.com/gpuscope/gpuscope/report"
)

// Snapshot is a process that is holding still.
type Snapshot struct {
	Kind       report.IncidentKind
	Reason     string // for a hang
	Process    uint32
	Signal     Signal
	Threads    []Thread // the failing one first
	Memory     io.ReaderAt
	Mappings   []Mapping // by address
	Auxiliary  []byte    // the auxiliary vector
	Executable string
	// Environment is as the process started with it.
	Environment []string
	Directory   string
	// Locate says where a living process's file can be opened. Without it, as for a core, the file may have changed.
	Locate func(Mapping) string
}

// Thread has no registers if it would not stop.
type Thread struct {
	ID        uint32
	Name      string
	Registers *[27]uint64 // Linux's user_regs_struct
}

// Deleted ends the path of a file that has been removed or replaced since it was mapped.
const Deleted = " (deleted)"

// Mapping is a range of addresses.
type Mapping struct {
	Start, End, Offset             uint64
	Readable, Writable, Executable bool
	Path                           string
}

// Signal is zero if there was none.
type Signal struct {
	Number, Code int32
	// Detail is a fault's address, or in its low half the sender's process id.
	Detail uint64
}

// SignalInfoBytes is as much of a siginfo_t as ParseSignal reads.
const SignalInfoBytes = 24

// ParseSignal reads a siginfo_t.
func ParseSignal(info []byte) Signal {
	return Signal{int32(binary.LittleEndian.Uint32(info)), int32(binary.LittleEndian.Uint32(info[8:])), binary.LittleEndian.Uint64(info[16:])}
}

// Keys of the auxiliary vector.
const (
	AuxProgramHeaders = 3
	auxLoader         = 7
	AuxProgramName    = 31
	auxVDSO           = 33
)

// AuxiliaryValue is 0 for a key that is not there.
func (s *Snapshot) AuxiliaryValue(key uint64) uint64 {
	for pairs := s.Auxiliary; len(pairs) >= 16; pairs = pairs[16:] {
		if binary.LittleEndian.Uint64(pairs) == key {
			return binary.LittleEndian.Uint64(pairs[8:])
		}
	}
	return 0
}

func (t *Thread) registers() (unwind.Registers, uint64) { return unwind.FromKernel(t.Registers) }
