package decode

import (
	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/report"
)

// spanOp remembers the op that a name last had, which is nearly always the one that it has next.
type spanOp struct {
	head   spool.Head
	result int32
	op     *sharedOp
}

type spanEnd struct {
	At     int64
	Result int32
}

func (d *Decoder) quickCall(call *spool.QuickCallRecord, offset int) {
	last := &d.spanOps[call.Head.Name]
	if last.head != call.Head {
		op := d.baseOp(&spool.Head{Type: spool.Call, Domain: call.Head.Domain, Name: call.Head.Name}, d.header.TID)
		*last = spanOp{head: call.Head, op: d.share(withResult(op, int32(int16(call.Head.Detail))))}
	}
	start := d.clock.Nanoseconds(d.header.Origin + uint64(call.Start))
	if call.End == 0 {
		d.openSpan(waiter{op: last.op, start: start}, offset)
		return
	}
	d.emit(last.op, start, max(d.clock.Nanoseconds(d.header.Origin+uint64(call.End))-start, 0), 0)
}

func (d *Decoder) span(record *spool.SpanRecord, offset int) {
	last := &d.spanOps[record.Head.Name]
	if last.head != record.Head || last.result != record.Result {
		op := d.baseOp(&record.Head, d.header.TID)
		if op.Kind == report.Call {
			op.Detail = d.demangle(op.Detail)
		}
		*last = spanOp{record.Head, record.Result, d.share(withResult(op, record.Result))}
	}
	start, correlation := d.clock.Nanoseconds(record.Start), d.correlation(&record.Head, record.Correlation)
	if record.End == 0 {
		d.openSpan(waiter{op: last.op, start: start, correlation: correlation}, offset)
		return
	}
	d.emit(last.op, start, max(d.clock.Nanoseconds(record.End)-start, 0), correlation)
}

func (d *Decoder) openSpan(span waiter, offset int) {
	id := d.header.Serial<<16 | uint64(offset+spool.HeaderBytes)/8
	if end, ended := d.EarlyEnds[id]; ended {
		delete(d.EarlyEnds, id)
		d.closeSpan(span, end)
	} else {
		d.Open[id] = span
	}
}

func (d *Decoder) lateEnd(record *spool.LateEndRecord) {
	end := spanEnd{d.clock.Nanoseconds(record.End), record.Result}
	if span, open := d.Open[record.Span]; open {
		delete(d.Open, record.Span)
		d.closeSpan(span, end)
	} else {
		d.EarlyEnds[record.Span] = end
	}
}

func (d *Decoder) closeSpan(span waiter, end spanEnd) {
	d.emit(d.share(withResult(span.op.Op, end.Result)), span.start, max(end.At-span.start, 0), span.correlation)
}

func (d *Decoder) abandonSpan(id uint64) {
	span := d.Open[id]
	delete(d.Open, id)
	op := withResult(span.op.Op, 0)
	op.Unfinished = true
	d.emit(d.share(op), span.start, report.Unknown, span.correlation)
}
