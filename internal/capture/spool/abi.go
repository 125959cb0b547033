package spool

// This file mirrors agent/abi.h, which explains every field. abi_test.go holds the two together.

// Sizes and limits.
const (
	ABIVersion = 1
	ChunkBytes = 256 << 10
	MaxSlots   = 1 << 16
	WarmSlots  = 128
	SlotSealed = 1

	BriefWorkBytes = 32
)

// Domains.
const (
	DomainNone = iota
	DomainCUDA
	DomainNVTX
	DomainOpenCL
)

// DomainNames gives each domain's name on the command line and in reports.
var DomainNames = []string{DomainCUDA: "cuda", DomainNVTX: "nvtx", DomainOpenCL: "opencl"}

// Bits of Control.Options.
const (
	OptionAllCalls = 1 << iota
	OptionOSClock
	OptionCaptureProfiler
	OptionCaptureNVTX
)

// Bits of Control.Paused.
const (
	PauseTime = 1 << iota
	PauseRange
)

// Indexes of Control.Lost.
const (
	LossSpoolFull = iota
	LossDisk
	LossDriver
	LossCount
)

// Types of record.
const (
	Text = iota + 1
	Call
	Range
	Mark
	LateEnd
	Kernel
	Copy
	Fill
	Sync
	Alloc
	Free
	Log
	Process
	ThreadName
	Device
	Library
	Notice
	QuickCall
)

// Bits of WorkRecord.Flags.
const (
	WorkExpected = 1 << iota
	WorkAnswers
	WorkHasDevice
)

// Control is gs_control.
type Control struct {
	Version      uint32
	Domains      uint32
	Options      uint32
	Paused       uint32
	PIDNamespace uint64
	CaptureRange [232]byte
	CUPTIPath    [1024]byte

	SlotLimit    uint32
	SlotsSeen    uint32
	Images       uint32
	OpenCaptures uint32
	Captures     uint64
	LastSerial   uint64
	Lost         [LossCount]uint64
	_            uint64
	Slots        [MaxSlots]uint64
}

// ChunkHeader is gs_chunk.
type ChunkHeader struct {
	Serial     uint64
	Ticks      uint64
	Used       uint32
	Image      uint32
	PID        uint32
	TID        uint32
	ThreadName [16]byte
	PIDIsLocal uint32
	_          uint32
	Origin     uint64
}

// Head is gs_head.
type Head struct {
	Type   uint8
	Domain uint8
	Words  uint16
	Name   uint16
	Detail uint16
}

// SpanRecord is gs_span.
type SpanRecord struct {
	Head        Head
	Start       uint64
	End         uint64
	Result      int32
	Correlation uint32
}

// QuickCallRecord is gs_quick_call.
type QuickCallRecord struct {
	Head  Head
	Start uint32
	End   uint32
}

// LateEndRecord is gs_late_end.
type LateEndRecord struct {
	Head   Head
	Span   uint64
	End    uint64
	Result int32
	_      uint32
}

// ClockPair is gs_clock_pair.
type ClockPair struct {
	Before uint64
	After  uint64
	NS     uint64
}

// WorkRecord is gs_work.
type WorkRecord struct {
	Head        Head
	Flags       uint32
	Correlation uint32
	TID         uint32
	Device      uint32
	Clock       ClockPair
	Stream      uint32
	Graph       uint32
	StartNS     uint64
	EndNS       uint64
	Bytes       uint64
	Grid        [3]uint64
	Block       [3]uint32
	Registers   uint32
	SharedBytes uint32
	_           uint32
}

// MemoryRecord is gs_memory.
type MemoryRecord struct {
	Head        Head
	Ticks       uint64
	Address     uint64
	Bytes       uint64
	Flags       uint32
	Correlation uint32
	TID         uint32
	Device      uint32
}

// FactRecord is gs_fact.
type FactRecord struct {
	Head  Head
	Value uint64
}
