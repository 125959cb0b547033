package timeline

import (
	"math/bits"

	"github.com/gpuscope/gpuscope/report"
)

// window is a span of time at a scale.
type window struct {
	from, to int64
	pixel    int64 // nanoseconds, at least 1
}

func newWindow(from, to int64, pixels int) window {
	return window{from, to, max((to-from)/int64(pixels), 1)}
}

func (w window) outline() report.Outline {
	return report.Outline{Shift: bits.Len64(uint64(w.pixel - 1))}
}

// bucket is how close together events must be to merge: from one pixel up to two.
func (w window) bucket() int64 { return 1 << w.outline().Shift }

func (w window) overlaps(block *report.Block) bool { return block.End >= w.from && block.Start <= w.to }

func (w window) blurs(blocks []report.Block) bool {
	for i := range blocks {
		if block := &blocks[i]; block.Count > 1 && block.End-block.Start > blurPixels*w.pixel && w.overlaps(block) {
			return true
		}
	}
	return false
}

// clipper reduces one piece to a window's scale. What comes before the window is kept as one block, and so
// is the first after it: a graph needs the one for its level, and a projection needs both for its ends.
type clipper struct {
	window
	inside        report.Outline
	before, after report.Block
	scratch       *slab
}

// add returns false once no further block matters.
func (c *clipper) add(block *report.Block) bool {
	switch {
	case block.Start > c.to:
		c.after = *block
		return false
	case block.End >= c.from:
		c.inside.Add(block)
	case c.before.Count == 0:
		c.before = *block
	default:
		c.before.Absorb(block)
	}
	return true
}

func (w window) clipper() clipper {
	c := clipper{window: w, inside: w.outline(), scratch: slabs.Get().(*slab)}
	c.inside.Blocks = c.scratch[:0]
	return c
}

// blocks ends the clipper's use.
func (c *clipper) blocks(from *arena) []report.Block {
	defer slabs.Put(c.scratch)
	blocks := from.take(len(c.inside.Blocks) + 2)
	if c.before.Count > 0 {
		blocks = append(blocks, c.before)
	}
	if blocks = append(blocks, c.inside.Blocks...); c.after.Count > 0 {
		blocks = append(blocks, c.after)
	}
	return blocks
}

func (w window) clip(blocks []report.Block, into *arena) []report.Block {
	c := w.clipper()
	for i := range blocks {
		if !c.add(&blocks[i]) {
			break
		}
	}
	return c.blocks(into)
}
