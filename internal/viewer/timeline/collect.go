package timeline

import (
	"cmp"
	"context"
	"maps"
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

// collector gathers the blocks of lanes, each piece from the coarsest source that is sharp enough.
type collector struct {
	store *store.Store
	arena arena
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

// gathered has each lane's blocks, in no order. They are shared with the store: do not change them.
type gathered map[int][]*report.Block

func (g gathered) add(lane int, blocks []report.Block) {
	all := g[lane]
	for i := range blocks {
		all = append(all, &blocks[i])
	}
	g[lane] = all
}

func (c *collector) collect(ctx context.Context, w window, lanes []int) (gathered, error) {
	found, unsharp := gathered{}, map[int][]int{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(lanes))) {
		lane := &c.store.Lanes[id]
		for i := range lane.Pieces {
			piece := &lane.Pieces[i]
			coarse := c.store.Groups[piece.Group].Outlines[piece.Lane]
			switch {
			case piece.Whole.End < w.from && isGraph(lane):
				found[id] = append(found[id], &piece.Whole)
			case !w.overlaps(&piece.Whole):
			case piece.Whole.End-piece.Whole.Start <= w.bucket():
				found[id] = append(found[id], &piece.Whole)
			case piece.Widest > blurPixels*w.pixel && w.blurs(coarse):
				unsharp[piece.Group] = append(unsharp[piece.Group], piece.Lane)
			default:
				found.add(id, w.clip(coarse, &c.arena))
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
			found.add(id, blocks)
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
			found[id] = w.clip(fine[lane], &c.arena)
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

	blocks, names := clipper.blocks(&c.arena), make([]int32, len(decoded.Ops))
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
func inOrder(found gathered, lanes []int) []*report.Block {
	var blocks []*report.Block
	for _, id := range lanes {
		blocks = append(blocks, found[id]...)
	}
	slices.SortFunc(blocks, func(a, b *report.Block) int {
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Or(cmp.Compare(b.End, a.End), cmp.Compare(a.Row, b.Row))
	})
	return blocks
}
