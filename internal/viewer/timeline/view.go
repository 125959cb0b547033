package timeline

import (
	"context"
	"math"
	"slices"

	"github.com/gpuscope/gpuscope/report"
)

// Request asks for rows between two times, at a width in pixels.
type Request struct {
	From, To int64
	Pixels   int
	Rows     []int
	// Thorough decodes as many row groups as it takes to be sharp, however long that is.
	Thorough bool
	// Room is for the items, if they fit.
	Room []Item
}

// Item is one thing to draw. It is all float64, so that the page reads it as a typed array.
type Item struct {
	Start, End float64
	Count      float64
	Busy       float64 // for a graph, its level afterwards
	ID         float64 // for a graph, its peak
	Label      float64 // index into View.Labels
	Level      float64 // of nesting
	Flags      float64 // report.BlockFlags
}

// Label names items.
type Label struct {
	Name  string      `json:"name"`
	Kind  report.Kind `json:"kind"`
	Error string      `json:"error,omitempty"`
}

// View is the answer to a Request. It has at most a few items for each pixel of a row.
type View struct {
	Labels []Label `json:"labels"`
	Counts []int   `json:"counts"` // of the items of each row asked for
	// Blurred is set if a Thorough request would show more.
	Blurred bool   `json:"blurred"`
	Items   []Item `json:"-"`
}

const (
	maxLevels = 12
	// maxLabelBytes is more than the page could show, and keeps a view small whatever the names.
	maxLabelBytes = 2000
)

type painter struct {
	View
	window
	*collector
	numbers map[*report.Label]int
	byValue map[Label]int
	merged  []report.Block // reused from row to row
}

// View returns what to draw. The request's rows must exist, and its span and width must be positive.
func (t *Timeline) View(ctx context.Context, request Request) (*View, error) {
	p := painter{View: View{Labels: []Label{}, Counts: []int{}}, window: newWindow(request.From, request.To, request.Pixels),
		collector: &collector{store: t.store, decodes: quickGroups}, numbers: map[*report.Label]int{}, byValue: map[Label]int{}}
	defer p.arena.free()
	if request.Thorough {
		p.decodes = math.MaxInt
	}
	var lanes []int
	for _, id := range request.Rows {
		if t.Rows[id].Style != Blank {
			lanes = append(lanes, t.Rows[id].Lanes...)
		}
	}
	found, err := p.collect(ctx, p.window, lanes)
	if err != nil {
		return nil, err
	}
	p.Items, p.merged = request.Room[:0], p.arena.take(len(slab{}))
	for _, id := range request.Rows {
		row, before := &t.Rows[id], len(p.Items)
		switch row.Style {
		case Spans:
			p.spans(inOrder(found, row.Lanes))
		case Load:
			p.load(found, row.Lanes)
		case Bytes, Readings:
			p.graph(inOrder(found, row.Lanes))
		case Projected:
			ranges, err := p.project(ctx, row, inOrder(found, row.Lanes), request.Pixels)
			if err != nil {
				return nil, err
			}
			p.spans(ranges)
		}
		p.Counts = append(p.Counts, len(p.Items)-before)
	}
	p.Blurred = p.blurred
	return &p.View, nil
}

func (p *painter) number(block *report.Block) float64 {
	label := p.label(block)
	number, known := p.numbers[label]
	if !known {
		short := Label{label.Name[:min(len(label.Name), maxLabelBytes)], label.Kind, label.Error}
		if number, known = p.byValue[short]; !known {
			number, p.Labels = len(p.Labels), append(p.Labels, short)
		}
		p.numbers[label], p.byValue[short] = number, number
	}
	return float64(number)
}

// spans nests blocks. Whatever encloses a visible block is visible too, so the view alone decides that.
func (p *painter) spans(blocks []*report.Block) {
	outline := &report.Outline{Shift: p.outline().Shift, Blocks: p.merged[:0]}
	for _, block := range blocks {
		if p.overlaps(block) {
			outline.Add(block)
		}
	}
	p.merged = outline.Blocks
	var ends [maxLevels]int64
	for level := range ends {
		ends[level] = math.MinInt64
	}
	for i := range outline.Blocks {
		block := &outline.Blocks[i]
		// Merged blocks may stick out of their neighbours by a bucket or two, without being inside them.
		slack := int64(0)
		if block.Count > 1 {
			slack = blurPixels * p.pixel
		}
		level := slices.IndexFunc(ends[:maxLevels-1], func(end int64) bool {
			return end <= block.Start+min(slack, block.End-block.Start-1) || end <= block.Start
		})
		if level < 0 {
			level = maxLevels - 1
		}
		if block.Count == 1 {
			ends[level] = block.End
		}
		p.Items = append(p.Items, Item{float64(block.Start), float64(block.End), float64(block.Count), float64(block.Busy),
			float64(block.Row), p.number(block), float64(level), float64(block.Flags)})
	}
}

// load gives an item for each pixel that has any events, with their time spread evenly over their block.
func (p *painter) load(found gathered, lanes []int) {
	width := float64(p.pixel)
	bins := make([]Item, (p.to-p.from)/p.pixel+1)
	for _, id := range lanes {
		for _, block := range found[id] {
			if !p.overlaps(block) {
				continue
			}
			start, end := max(block.Start, p.from)-p.from, min(block.End, p.to)-p.from
			density := min(float64(block.Busy)/float64(max(block.End-block.Start, 1)), 1)
			for bin := start / p.pixel; bin == start/p.pixel || bin*p.pixel < end; bin++ {
				bins[bin].Count++
				bins[bin].Busy += density * float64(min(end, (bin+1)*p.pixel)-max(start, bin*p.pixel))
			}
			first := &bins[start/p.pixel]
			first.Flags = float64(report.BlockFlags(first.Flags) | block.Flags)
		}
	}
	for i, bin := range bins {
		if bin.Count > 0 {
			start := float64(p.from) + float64(i)*width
			p.Items = append(p.Items, Item{Start: start, End: start + width, Count: bin.Count, Busy: min(bin.Busy, width), Flags: bin.Flags})
		}
	}
}

// graph gives the level and peak after each pixel's changes. The first item carries all earlier ones.
func (p *painter) graph(blocks []*report.Block) {
	var sum report.Block
	first := len(p.Items)
	for _, block := range blocks {
		if block.Start > p.to {
			break
		}
		peak := block.Peak
		if block.Flags&report.IsReading == 0 {
			peak += sum.Value
		}
		sum.Absorb(block)
		start := float64(max(block.Start, p.from-p.pixel))
		if last := len(p.Items) - 1; last >= first && start < p.Items[last].Start+float64(p.pixel) {
			p.Items[last].Busy, p.Items[last].ID = sum.Value, max(p.Items[last].ID, peak)
		} else {
			p.Items = append(p.Items, Item{Start: start, End: start, Count: 1, Busy: sum.Value, ID: peak})
		}
		if block.End < p.from {
			p.Items[len(p.Items)-1].ID = sum.Value
		}
	}
}
