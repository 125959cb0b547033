package report

import (
	"math"
	"slices"
)

// OpenEnd is the end of a block that holds an unfinished event.
const OpenEnd int64 = 1 << 61

// MaxOverlap is the most long blocks that an outline has side by side. Further ones are merged.
const MaxOverlap = 24

// BlockFlags say what a block holds.
type BlockFlags uint8

// The flags of a block.
const (
	HasFailure BlockFlags = 1 << iota
	HasUnfinished
	HasUntimed
	IsReading // Value is a counter's last reading, and not a sum of changes
)

// Block stands for one event of a lane, or for several that are too close together to tell apart.
type Block struct {
	Start, End int64
	Count      int64
	Busy       int64 // the sum of the durations
	// FirstIssued and LastIssued are Unknown except for device work.
	FirstIssued, LastIssued int64
	// Value is the net change in bytes of memory, or a reading. Peak is the highest that it got.
	Value, Peak float64

	// Row and Name are those of the event that speaks for the block: a failure if there is one, and
	// otherwise the longest. In a Digest, Name is an index into Totals.
	Row   int64
	Name  int32
	Flags BlockFlags
	rank  int64
}

// BlockOf returns the block for one event, with no Row or Name.
func BlockOf(op *Op, event *Event) Block {
	duration := max(event.Duration, 0)
	block := Block{Start: event.Start, End: event.Start + duration, Count: 1, Busy: duration, rank: duration,
		FirstIssued: event.Issued, LastIssued: event.Issued}
	switch {
	case op.Unfinished:
		block.End, block.Flags, block.rank = OpenEnd, HasUnfinished, OpenEnd
	case op.Error != "":
		block.Flags, block.rank = HasFailure, OpenEnd|duration
	case event.Duration == Unknown && op.Kind != Counter:
		block.Flags = HasUntimed
	case event.Duration > 0:
	case op.Kind == Alloc:
		block.Value, block.Peak = float64(event.Bytes), float64(event.Bytes)
	case op.Kind == Free:
		block.Value = -float64(event.Bytes)
	case op.Kind == Counter:
		block.Flags, block.Value, block.Peak = IsReading, event.Value, event.Value
	}
	return block
}

// Absorb adds a block that starts no earlier.
func (b *Block) Absorb(later *Block) {
	b.End, b.Count, b.Busy, b.Flags = max(b.End, later.End), b.Count+later.Count, b.Busy+later.Busy, b.Flags|later.Flags
	if later.LastIssued != Unknown {
		if b.FirstIssued == Unknown || later.FirstIssued < b.FirstIssued {
			b.FirstIssued = later.FirstIssued
		}
		b.LastIssued = max(b.LastIssued, later.LastIssued)
	}
	if later.Flags&IsReading != 0 {
		if b.Value = later.Value; later.Peak > b.Peak || math.IsNaN(b.Peak) {
			b.Peak = later.Peak
		}
	} else if later.Value != 0 || later.Peak != 0 {
		b.Value, b.Peak = b.Value+later.Value, max(b.Peak, b.Value+later.Peak)
	}
	if later.rank > b.rank {
		b.Row, b.Name, b.rank = later.Row, later.Name, later.rank
	}
}

// Outline is a lane as it looks from a distance. Time is cut into buckets of 1<<Shift nanoseconds. Blocks
// shorter than a bucket are merged with those that start in the same one. Longer ones stay apart, so a
// long event and a long gap show at every scale.
type Outline struct {
	Shift  int
	Blocks []Block // by start

	short int   // one past the index of the last block of short events
	long  []int // the long blocks that had not ended when the last began
}

// Add takes the next block in order of start.
func (o *Outline) Add(block *Block) {
	if (block.End-block.Start)>>o.Shift == 0 {
		if o.short > 0 && o.Blocks[o.short-1].Start>>o.Shift == block.Start>>o.Shift {
			o.Blocks[o.short-1].Absorb(block)
			return
		}
		o.short = len(o.Blocks) + 1
	} else {
		o.long = slices.DeleteFunc(o.long, func(i int) bool { return o.Blocks[i].End <= block.Start })
		if len(o.long) == MaxOverlap {
			o.Blocks[o.long[MaxOverlap-1]].Absorb(block)
			return
		}
		o.long = append(o.long, len(o.Blocks))
	}
	o.Blocks = append(o.Blocks, *block)
}
