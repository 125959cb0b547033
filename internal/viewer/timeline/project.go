package timeline

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/gpuscope/gpuscope/report"
)

// project stretches each range from the start of the first device work that was issued inside it to the
// end of the last. As in `stats`, a thread with no ranges of its own works for all of its process's.
func (p *painter) project(ctx context.Context, row *Row, work []*report.Block, pixels int) ([]*report.Block, error) {
	work = slices.DeleteFunc(work, func(block *report.Block) bool { return block.LastIssued == report.Unknown })
	if len(work) == 0 {
		return nil, nil
	}
	// Of the work outside the view, only the moment nearest to it is of interest.
	for i, block := range work {
		if edge := *block; block.End < p.from {
			edge.Start, edge.FirstIssued = edge.End, edge.LastIssued
			work[i] = &edge
		}
	}
	slices.SortFunc(work, func(a, b *report.Block) int { return cmp.Compare(a.FirstIssued, b.FirstIssued) })
	issuers := make([]uint32, len(work))
	annotated := map[uint32]bool{}
	for _, id := range row.annotations {
		annotated[p.store.Lanes[id].Thread] = true
	}
	for i, block := range work {
		if thread := p.label(block).Thread; annotated[thread] {
			issuers[i] = thread
		}
	}

	issued := newWindow(work[0].FirstIssued, work[len(work)-1].LastIssued, pixels)
	issued.pixel = min(issued.pixel, p.pixel*blurPixels) // a distant neighbour must not blur the ranges in view
	found, err := p.collect(ctx, issued, row.annotations)
	if err != nil {
		return nil, err
	}
	var projected []report.Block
	for _, source := range inOrder(found, row.annotations) {
		label := p.label(source)
		if label.Kind != report.Range || !issued.overlaps(source) {
			continue
		}
		moved := *source
		moved.Start, moved.End = math.MaxInt64, math.MinInt64
		first := sort.Search(len(work), func(i int) bool { return work[i].FirstIssued >= source.Start })
		for i := first; i < len(work) && work[i].FirstIssued <= source.End; i++ {
			if issuers[i] == 0 || issuers[i] == label.Thread {
				moved.Start, moved.End = min(moved.Start, work[i].Start), max(moved.End, work[i].End)
			}
		}
		if moved.Start <= moved.End {
			moved.Busy, moved.Flags = moved.End-moved.Start, 0
			projected = append(projected, moved)
		}
	}
	// Ranges that cover the same work must keep their nesting, which is the order that they are in.
	ordered := make([]*report.Block, len(projected))
	for i := range projected {
		ordered[i] = &projected[i]
	}
	slices.SortStableFunc(ordered, func(a, b *report.Block) int { return cmp.Compare(a.Start, b.Start) })
	return ordered, nil
}
