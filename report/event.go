// Package report reads and writes gpuscope reports.
//
// A report is a Parquet file with one row for each event, and a few sections of other facts that its
// footer points to. docs/report-format.md describes the file.
//
// Events travel in batches. Most of an event (what was done, by whom, with what result) repeats
// thousands of times, so a Batch holds each such Op once, and its Events refer to them by index.
package report

// Kind says what sort of thing an event is. Later releases may add kinds, so pass over unknown ones.
type Kind string

// The kinds of event.
const (
	Call    Kind = "call"    // an API call on a CPU thread
	Range   Kind = "range"   // a span that the program annotated
	Mark    Kind = "mark"    // a moment that the program annotated
	Kernel  Kind = "kernel"  // code that ran on a device
	Copy    Kind = "copy"    // a transfer of memory
	Fill    Kind = "fill"    // a memset on a device
	Sync    Kind = "sync"    // a wait for a device, stream or event
	Alloc   Kind = "alloc"   // memory was allocated
	Free    Kind = "free"    // memory was released
	Log     Kind = "log"     // text from a driver, such as a build log
	Frame   Kind = "frame"   // the span from one present to the next
	Sample  Kind = "sample"  // where a CPU thread was at one moment
	Counter Kind = "counter" // a reading, in Event.Value
)

// IsDeviceWork reports whether events of this kind keep a device busy.
func (k Kind) IsDeviceWork() bool { return k == Kernel || k == Copy || k == Fill }

// Unknown stands for a time that was not recorded. It is null in the file.
const Unknown int64 = -1 << 63

// Op is the part of an event that repeats. A zero field does not apply or is not known.
type Op struct {
	Kind   Kind
	Domain string // the API: "cuda", "nvtx", "opencl"
	Name   string // as the user wrote it: "cudaMalloc", "tick", "host to device"
	// Detail depends on the kind. Call: the kernel that it launches. Kernel: its mangled name.
	// Copy: the kind of host memory. Range and Mark: the annotation domain. Log: the text.
	Detail string

	Host    string
	Process uint32
	Thread  uint32 // for device work, the thread that issued it
	Device  string // as its process numbers it: "cuda:0"
	Stream  uint32 // the stream or queue
	Graph   uint32 // the CUDA graph that the work belongs to

	Result     int32  // what a call returned
	Error      string // the name of the result, if it is a failure
	Unfinished bool   // a call or range that had begun when its process or the recording ended

	Grid        [3]uint64 // CUDA: blocks in the grid. OpenCL: the global work size.
	Block       [3]uint32 // CUDA: threads in a block. OpenCL: the local work size.
	Registers   uint32    // for each thread
	SharedBytes uint32    // for each block, static and dynamic
	Stack       uint32    // the number of a call stack
}

// Event is one thing that happened. Times are nanoseconds since Run.Start, on one clock for all devices.
type Event struct {
	Op int // index into Batch.Ops

	// Start is when it began. For device work with no times, it is when the work was issued.
	Start int64
	// Duration is Unknown for an unfinished call or range, and for device work with no times.
	Duration int64
	// Issued is when device work was handed to its API, which is inside the issuing call. Otherwise Unknown.
	Issued int64

	// Correlation is shared by a call and all that it caused, and by nothing else in the report.
	Correlation uint64
	Bytes       uint64
	Address     uint64
	Value       float64 // of a Counter
}

// End is when the event ended, or its start if its duration is unknown.
func (e *Event) End() int64 { return e.Start + max(e.Duration, 0) }

// Batch is a set of events with the ops that they refer to.
type Batch struct {
	Ops    []Op
	Events []Event
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Ops, b.Events = b.Ops[:0], b.Events[:0]
}
