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
	scratch       *[]report.Block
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

// scratchBlocks saves growing a slice for each piece of each view.
var scratchBlocks = sync.Pool{New: func() any { return new([]report.Block) }}

func (w window) clipper() clipper {
	c := clipper{window: w, inside: w.outline(), scratch: scratchBlocks.Get().(*[]report.Block)}
	c.inside.Blocks = (*c.scratch)[:0]
	return c
}

// blocks ends the clipper's use.
func (c *clipper) blocks() []report.Block {
	blocks := make([]report.Block, 0, len(c.inside.Blocks)+2)
	if c.before.Count > 0 {
		blocks = append(blocks, c.before)
	}
	if blocks = append(blocks, c.inside.Blocks...); c.after.Count > 0 {
		blocks = append(blocks, c.after)
	}
	*c.scratch = c.inside.Blocks
	scratchBlocks.Put(c.scratch)
	return blocks
}

func (w window) clip(blocks []report.Block) []report.Block {
	c := w.clipper()
	for i := range blocks {
		if !c.add(&blocks[i]) {
			break
		}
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
	labels []*report.Label
}

func (c *collector) label(block *report.Block) *report.Label {
	if block.Name < 0 {
		return c.labels[^block.Name]
	}
	return c.store.Groups[store.GroupOf(block.Row)].Totals[block.Name].Label
}

// collect returns each lane's blocks, in no order.
func (c *collector) collect(ctx context.Context, w window, lanes []int) (map[int][]report.Block, error) {
	found, parts, unsharp := map[int][]report.Block{}, map[int][][]report.Block{}, map[int][]int{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(lanes))) {
		lane := &c.store.Lanes[id]
		for i := range lane.Pieces {
			piece := &lane.Pieces[i]
			coarse := c.store.Groups[piece.Group].Outlines[piece.Lane]
			switch {
			case piece.Whole.End < w.from && isGraph(lane):
				found[id] = append(found[id], piece.Whole)
			case !w.overlaps(&piece.Whole):
			case piece.Whole.End-piece.Whole.Start <= w.bucket():
				found[id] = append(found[id], piece.Whole)
			case w.blurs(coarse):
				unsharp[piece.Group] = append(unsharp[piece.Group], piece.Lane)
			default:
				parts[id] = append(parts[id], w.clip(coarse))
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
			parts[id] = append(parts[id], blocks)
		}
	}
	for id := range parts {
		found[id] = slices.Concat(append(parts[id], found[id])...)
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
	var decoded *store.Decoded
	if slices.ContainsFunc(lanes, func(lane int) bool { return w.blurs(fine[lane]) }) && c.mayDecode(group) {
		if decoded, err = c.store.Decode(group); err != nil {
			return nil, err
		}
	}
	found := map[int][]report.Block{}
	for _, lane := range lanes {
		if id := c.store.Groups[group].LaneIDs[lane]; decoded != nil && w.blurs(fine[lane]) {
			found[id] = c.clipEvents(w, decoded, id, fine[lane])
		} else {
			found[id] = w.clip(fine[lane])
		}
	}
	return found, nil
}

// clipEvents skips what a lane's outline shows to be well before the window, unless that adds up to a graph.
func (c *collector) clipEvents(w window, decoded *store.Decoded, lane int, outline []report.Block) []report.Block {
	reaching := slices.IndexFunc(outline, func(block report.Block) bool { return block.End >= w.from })
	if isGraph(&c.store.Lanes[lane]) {
		reaching = 0
	}
	clipper := w.clipper()
	for row := range decoded.From(lane, outline[max(reaching-1, 0)].Start) {
		event := &decoded.Events[row]
		block := report.BlockOf(&decoded.Ops[event.Op], event)
		block.End, block.Row, block.Name = min(block.End, c.store.End), store.ID(decoded.Group, row), int32(event.Op)
		if !clipper.add(&block) {
			break
		}
	}

	blocks, names := clipper.blocks(), make([]int32, len(decoded.Ops))
	c.lock.Lock()
	defer c.lock.Unlock()
	for i := range blocks {
		op := blocks[i].Name
		if names[op] == 0 {
			names[op], c.labels = ^int32(len(c.labels)), append(c.labels, new(report.LabelOf(&decoded.Ops[op])))
		}
		blocks[i].Name = names[op]
	}
	return blocks
}

// inOrder joins lanes' blocks by start, with the outer of two nested ones first.
func inOrder(found map[int][]report.Block, lanes []int) []*report.Block {
	var blocks []*report.Block
	for _, id := range lanes {
		blocks = slices.Grow(blocks, len(found[id]))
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
