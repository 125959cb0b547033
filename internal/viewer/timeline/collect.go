package timeline

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

const (
	// blurPixels is the widest that a block of several events may be drawn before finer data is fetched.
	blurPixels = 3
	// quickGroups is the most row groups that are decoded for a view that is not Thorough.
	quickGroups = 6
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

func (c *clipper) blocks() []report.Block {
	return slices.DeleteFunc(slices.Concat([]report.Block{c.before}, c.inside.Blocks, []report.Block{c.after}),
		func(block report.Block) bool { return block.Count == 0 })
}

func (w window) clip(blocks []report.Block) []report.Block {
	c := clipper{window: w, inside: w.outline()}
	for i := 0; i < len(blocks) && c.add(&blocks[i]); i++ {
	}
	return c.blocks()
}

// collector gathers the blocks of lanes, each piece from the coarsest source that is sharp enough.
type collector struct {
	store *store.Store
	// decodes is how many more groups may be decoded. Blurred is set if that was too few.
	decodes int
	blurred bool

	lock sync.Mutex
	// labels has those of blocks made from events, whose Name is the complement of an index into it.
	labels []report.Label
}

func (c *collector) label(block *report.Block) *report.Label {
	if block.Name < 0 {
		return &c.labels[^block.Name]
	}
	return &c.store.Groups[store.GroupOf(block.Row)].Totals[block.Name].Label
}

// collect returns each lane's blocks, in no order.
func (c *collector) collect(ctx context.Context, w window, lanes []int) (map[int][]report.Block, error) {
	found, unsharp := map[int][]report.Block{}, map[int][]int{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(lanes))) {
		lane := &c.store.Lanes[id]
		for i := range lane.Pieces {
			piece := &lane.Pieces[i]
			coarse := c.store.Groups[piece.Group].Outlines[piece.Lane]
			switch {
			case piece.Whole.End < w.from && (lane.Class == report.Memory || lane.Class == report.Readings):
				found[id] = append(found[id], piece.Whole)
			case !w.overlaps(&piece.Whole):
			case piece.Whole.End-piece.Whole.Start <= w.pixel:
				found[id] = append(found[id], piece.Whole)
			case w.blurs(coarse):
				unsharp[piece.Group] = append(unsharp[piece.Group], piece.Lane)
			default:
				found[id] = append(found[id], w.clip(coarse)...)
			}
		}
	}

	groups := slices.Sorted(maps.Keys(unsharp))
	refined := make([]map[int][]report.Block, len(groups))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0), quickGroups))
	for i, group := range groups {
		workers.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				refined[i], err = c.refine(w, group, unsharp[group])
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	for _, lanes := range refined {
		for id, blocks := range lanes {
			found[id] = append(found[id], blocks...)
		}
	}
	return found, nil
}

func (c *collector) mayDecode(group int) bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.store.IsDecoded(group) {
		return true
	}
	c.decodes--
	c.blurred = c.blurred || c.decodes < 0
	return c.decodes >= 0
}

// refine returns blocks, by the store's lanes, for the given lanes of one group's digest.
func (c *collector) refine(w window, group int, lanes []int) (map[int][]report.Block, error) {
	fine, err := c.store.Outlines(group)
	if err != nil {
		return nil, err
	}
	decode := slices.ContainsFunc(lanes, func(lane int) bool { return w.blurs(fine[lane]) }) && c.mayDecode(group)
	found, clippers := map[int][]report.Block{}, map[int]*clipper{}
	for _, lane := range lanes {
		if id := c.store.Groups[group].LaneIDs[lane]; decode && w.blurs(fine[lane]) {
			clippers[id] = &clipper{window: w, inside: w.outline()}
		} else {
			found[id] = w.clip(fine[lane])
		}
	}
	if decode {
		err = c.clipEvents(group, clippers)
	}
	for id, clipper := range clippers {
		found[id] = clipper.blocks()
	}
	return found, err
}

func (c *collector) clipEvents(group int, clippers map[int]*clipper) error {
	decoded, err := c.store.Decode(group)
	if err != nil {
		return err
	}
	byOp := make([]*clipper, len(decoded.Ops))
	for op := range byOp {
		byOp[op] = clippers[decoded.Lanes[op]]
	}
	for row := range decoded.Events {
		event := &decoded.Events[row]
		if clipper := byOp[event.Op]; clipper != nil && clipper.after.Count == 0 {
			block := report.BlockOf(&decoded.Ops[event.Op], event)
			block.End, block.Row, block.Name = min(block.End, c.store.End), store.ID(group, row), int32(event.Op)
			clipper.add(&block)
		}
	}

	c.lock.Lock()
	defer c.lock.Unlock()
	names := map[int32]int32{}
	name := func(block *report.Block) {
		if _, known := names[block.Name]; !known {
			names[block.Name], c.labels = ^int32(len(c.labels)), append(c.labels, report.LabelOf(&decoded.Ops[block.Name]))
		}
		block.Name = names[block.Name]
	}
	for _, clipper := range clippers {
		name(&clipper.before)
		name(&clipper.after)
		for i := range clipper.inside.Blocks {
			name(&clipper.inside.Blocks[i])
		}
	}
	return nil
}

// inOrder joins lanes' blocks by start, with the outer of two nested ones first.
func inOrder(found map[int][]report.Block, lanes []int) []*report.Block {
	var blocks []*report.Block
	for _, id := range lanes {
		for i := range found[id] {
			blocks = append(blocks, &found[id][i])
		}
	}
	slices.SortFunc(blocks, func(a, b *report.Block) int {
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Or(cmp.Compare(b.End, a.End), cmp.Compare(a.Row, b.Row))
	})
	return blocks
}
