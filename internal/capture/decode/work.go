package decode

import (
	"strconv"

	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/report"
)

// DeviceKey names a device's clock as one process image sees it.
type DeviceKey struct{ Image, Domain, Device uint32 }

func deviceName(head *spool.Head, number uint32) string {
	return spool.DomainNames[head.Domain] + ":" + strconv.FormatUint(uint64(number), 10)
}

// workShape is the part of a work record that decides its op.
type workShape struct {
	head                                                    spool.Head
	flags, thread, device, stream, graph, registers, shared uint32
	block                                                   [3]uint32
	grid                                                    [3]uint64
}

// shapedOp remembers the op that a name last had, for the reason that spanOp does.
type shapedOp struct {
	shape workShape
	op    *sharedOp
}

func (d *Decoder) workOp(r *spool.WorkRecord) *sharedOp {
	shape := workShape{r.Head, r.Flags, r.TID, r.Device, r.Stream, r.Graph, r.Registers, r.SharedBytes, r.Block, r.Grid}
	last := &d.lastWork[(int(r.Head.Name)<<1|int(r.Flags&spool.WorkExpected))%len(d.lastWork)]
	if last.shape != shape {
		if d.workOps[shape] == nil {
			d.workOps[shape] = d.newWorkOp(r)
		}
		*last = shapedOp{shape, d.workOps[shape]}
	}
	return last.op
}

func (d *Decoder) newWorkOp(record *spool.WorkRecord) *sharedOp {
	op := d.baseOp(&record.Head, record.TID)
	if name := d.demangle(op.Name); name != op.Name {
		op.Name, op.Detail = name, op.Name
	}
	if record.Flags&spool.WorkHasDevice != 0 {
		op.Device = deviceName(&record.Head, record.Device)
	}
	op.Stream, op.Graph, op.Grid, op.Block = record.Stream, record.Graph, record.Grid, record.Block
	op.Registers, op.SharedBytes = record.Registers, record.SharedBytes
	return d.share(op)
}

func (d *Decoder) work(record *spool.WorkRecord) {
	work := waiter{d.workOp(record), d.clock.Nanoseconds(record.Clock.Before),
		d.correlation(&record.Head, record.Correlation), record.Bytes}
	if record.Flags&spool.WorkExpected != 0 {
		if d.Answered[work.correlation] {
			delete(d.Answered, work.correlation)
		} else {
			d.Expected[work.correlation] = work
		}
		return
	}
	if record.Flags&spool.WorkAnswers != 0 {
		waited := len(d.Expected)
		if delete(d.Expected, work.correlation); len(d.Expected) == waited {
			d.Answered[work.correlation] = true
		}
	}
	if record.StartNS == 0 || int64(record.EndNS-record.StartNS) < 0 {
		d.emitUntimed(work)
		return
	}
	d.emitWork(work, int64(record.StartNS)+d.offset(record), int64(record.EndNS-record.StartNS))
}

func (d *Decoder) emitWork(work waiter, start, duration int64) bool {
	event := d.emit(work.op, start, duration, work.correlation)
	if event == nil {
		return false
	}
	event.Bytes = work.bytes
	if work.op.Thread != 0 && work.op.Kind != report.Sync {
		event.Issued = work.start
	}
	return true
}

func (d *Decoder) emitUntimed(work waiter) {
	if d.emitWork(work, work.start, report.Unknown) {
		d.Untimed++
	}
}

// offset returns what puts a device's times on the report's clock. Each record bounds it from both
// sides. Moving it no further than the bounds demand follows drift without adding the records' jitter.
func (d *Decoder) offset(record *spool.WorkRecord) int64 {
	least := d.clock.Nanoseconds(record.Clock.Before) - int64(record.Clock.NS)
	most := d.clock.Nanoseconds(record.Clock.After) - int64(record.Clock.NS)
	key := DeviceKey{d.header.Image, uint32(record.Head.Domain), record.Device}
	if d.lastOffset == nil || d.lastDevice != key {
		if d.Offsets[key] == nil {
			d.Offsets[key] = new(least)
		}
		d.lastDevice, d.lastOffset = key, d.Offsets[key]
	}
	*d.lastOffset = max(min(*d.lastOffset, most), least)
	return *d.lastOffset
}

func (d *Decoder) memory(record *spool.MemoryRecord) {
	op := d.baseOp(&record.Head, record.TID)
	if record.Flags&spool.WorkHasDevice != 0 {
		op.Device = deviceName(&record.Head, record.Device)
	}
	if event := d.emit(d.share(op), d.clock.Nanoseconds(record.Ticks), 0, d.correlation(&record.Head, record.Correlation)); event != nil {
		event.Address, event.Bytes = record.Address, record.Bytes
	}
}
