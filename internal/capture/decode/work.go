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

func (d *Decoder) workOp(record *spool.WorkRecord) *sharedOp {
	shape := *record
	shape.Correlation, shape.Clock, shape.StartNS, shape.EndNS, shape.Bytes = 0, spool.ClockPair{}, 0, 0, 0
	if shared := d.workOps[shape]; shared != nil {
		return shared
	}
	op := d.baseOp(&record.Head, record.TID)
	if name := d.demangle(op.Name); name != op.Name {
		op.Name, op.Detail = name, op.Name
	}
	if record.Flags&spool.WorkHasDevice != 0 {
		op.Device = deviceName(&record.Head, record.Device)
	}
	op.Stream, op.Graph, op.Grid, op.Block = record.Stream, record.Graph, record.Grid, record.Block
	op.Registers, op.SharedBytes = record.Registers, record.SharedBytes
	d.workOps[shape] = d.share(op)
	return d.workOps[shape]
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
	previous, known := d.Offsets[key]
	offset := least
	if known {
		offset = max(min(previous, most), least)
	}
	if !known || offset != previous {
		d.Offsets[key] = offset
	}
	return offset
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
