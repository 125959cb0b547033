// Package decode turns the spool's chunks into a report's events.
//
// Chunks may come in any order. What pairs up across chunks (a span and its late end, a launch and its
// times) waits in State, which is small enough to save with every row group. A chunk is the traced
// program's memory, so nothing in it is trusted.
package decode

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/internal/capture/ticks"
	"github.com/gpuscope/gpuscope/report"
)

// Decoder collects events in its State's Batch.
type Decoder struct {
	*State
	// Cutoff drops the events that ended before it.
	Cutoff int64

	clock *ticks.Clock
	host  string
	ops   map[report.Op]*sharedOp
	batch int // counts the batches, to tell a stale sharedOp.index
	names map[string]string

	lastDevice DeviceKey
	lastOffset *int64 // its entry in Offsets

	// Of the chunk at hand.
	header   *spool.ChunkHeader
	texts    []string
	spanOps  []spanOp // by the number of the name
	workOps  map[workShape]*sharedOp
	lastWork [128]shapedOp
	brief    spool.WorkRecord
}

// sharedOp is an op, with its place in the batch once an event has used it.
type sharedOp struct {
	report.Op
	batch, index int
}

// New returns a decoder that carries on from the state.
func New(state *State, clock *ticks.Clock, host string) *Decoder {
	state.initialise()
	return &Decoder{State: state, Cutoff: report.Unknown, clock: clock, host: host, batch: 1,
		ops: map[report.Op]*sharedOp{}, names: map[string]string{}, workOps: map[workShape]*sharedOp{}}
}

// NextBatch empties the batch.
func (d *Decoder) NextBatch() {
	d.Batch.Reset()
	d.batch++
	clear(d.ops)
}

// Chunk decodes the records of one chunk. They must be aligned to 8 bytes.
func (d *Decoder) Chunk(header *spool.ChunkHeader, records []byte) {
	d.header, d.texts, d.spanOps = header, append(d.texts[:0], ""), append(d.spanOps[:0], spanOp{})
	clear(d.workOps)
	clear(d.lastWork[:])
	d.noteThread()
	for offset := 0; offset < len(records); {
		head := view[spool.Head](records[offset:])
		if head == nil || head.Words == 0 || int(head.Words)*8 > len(records)-offset ||
			!d.record(head, records[offset:offset+int(head.Words)*8], offset) {
			d.DamagedChunks++
			break
		}
		offset += int(head.Words) * 8
	}
	d.limitState()
}

// view returns the record at the start of the bytes, or nil if they are too few.
func view[T any](record []byte) *T {
	if len(record) < int(unsafe.Sizeof(*new(T))) {
		return nil
	}
	return (*T)(unsafe.Pointer(&record[0]))
}

func handle[T any](record []byte, use func(*T)) bool {
	typed := view[T](record)
	if typed != nil {
		use(typed)
	}
	return typed != nil
}

// record decodes one record, and reports whether it made sense.
func (d *Decoder) record(head *spool.Head, record []byte, offset int) bool {
	if int(head.Name) >= len(d.texts) || int(head.Detail) >= len(d.texts) && head.Type != spool.QuickCall || int(head.Domain) >= len(spool.DomainNames) {
		return false
	}
	switch head.Type {
	case spool.QuickCall:
		call := view[spool.QuickCallRecord](record)
		if call != nil {
			d.quickCall(call, offset)
		}
		return call != nil
	case spool.Call, spool.Range, spool.Mark, spool.Log:
		span := view[spool.SpanRecord](record)
		if span != nil {
			d.span(span, offset)
		}
		return span != nil
	case spool.Text:
		d.texts, d.spanOps = append(d.texts, text(record[unsafe.Sizeof(*head):])), append(d.spanOps, spanOp{})
		return true
	case spool.LateEnd:
		return handle(record, d.lateEnd)
	case spool.Kernel, spool.Copy, spool.Fill, spool.Sync:
		if len(record) == spool.BriefWorkBytes {
			d.brief = spool.WorkRecord{}
			copy(unsafe.Slice((*byte)(unsafe.Pointer(&d.brief)), len(record)), record)
			d.work(&d.brief)
			return true
		}
		return handle(record, d.work)
	case spool.Alloc, spool.Free:
		return handle(record, d.memory)
	case spool.Process, spool.ThreadName, spool.Device, spool.Library, spool.Notice:
		return handle(record, d.fact)
	}
	return false
}

// text reads a C string. Parquet's strings must be UTF-8, and a program's need not be.
func text(terminated []byte) string {
	content, _, _ := bytes.Cut(terminated, []byte{0})
	return strings.ToValidUTF8(string(content), "\uFFFD")
}

var kinds = [...]report.Kind{
	spool.Call: report.Call, spool.Range: report.Range, spool.Mark: report.Mark, spool.Log: report.Log,
	spool.Kernel: report.Kernel, spool.Copy: report.Copy, spool.Fill: report.Fill, spool.Sync: report.Sync,
	spool.Alloc: report.Alloc, spool.Free: report.Free,
}

// baseOp fills in what every record says.
func (d *Decoder) baseOp(head *spool.Head, thread uint32) report.Op {
	return report.Op{Kind: kinds[head.Type], Domain: spool.DomainNames[head.Domain], Name: d.texts[head.Name],
		Detail: d.texts[head.Detail], Host: d.host, Process: d.header.PID, Thread: thread}
}

func (d *Decoder) share(op report.Op) *sharedOp {
	shared := d.ops[op]
	if shared == nil {
		shared = &sharedOp{Op: op}
		d.ops[op] = shared
	}
	return shared
}

// correlation makes an id, which each domain of each process image counts for itself, unique in the report.
func (d *Decoder) correlation(head *spool.Head, id uint32) uint64 {
	if id == 0 {
		return 0
	}
	return uint64(d.header.Image)<<36 | uint64(head.Domain)<<32 | uint64(id)
}

// emit adds an event to the batch, and returns it for the rest to be filled in. Nil if it is cut off.
func (d *Decoder) emit(op *sharedOp, start, duration int64, correlation uint64) *report.Event {
	end := start + max(duration, 0)
	d.Latest = max(d.Latest, end)
	if end < d.Cutoff && !op.Unfinished {
		return nil
	}
	if op.batch != d.batch {
		op.batch, op.index = d.batch, len(d.Batch.Ops)
		d.Batch.Ops = append(d.Batch.Ops, op.Op)
	}
	d.Batch.Events = append(d.Batch.Events, report.Event{})
	event := &d.Batch.Events[len(d.Batch.Events)-1]
	event.Op, event.Start, event.Duration, event.Issued, event.Correlation = op.index, start, duration, report.Unknown, correlation
	return event
}

// Finish emits what is still waiting: spans as unfinished, and device work as untimed.
func (d *Decoder) Finish() {
	for _, id := range d.Open.oldestFirst() {
		d.abandonSpan(id)
	}
	for _, correlation := range d.Expected.oldestFirst() {
		d.emitUntimed(d.Expected[correlation])
	}
	clear(d.Expected)
}
