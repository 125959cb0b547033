package timeline

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// Search asks for the event that follows, or precedes, a place in the order of start and then id.
type Search struct {
	Text      *store.Matcher
	Start, ID int64
	Backward  bool
}

// Match is the answer to a Search.
type Match struct {
	ID    *int64 `json:"id"` // null if nothing matches
	Count int64  `json:"count"`
	// AtLeast is set if Count leaves out groups that have too many names to list.
	AtLeast bool `json:"at_least"`
}

type place struct{ start, id int64 }

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.start, other.start), cmp.Compare(p.id, other.id))
}

// candidate is a group with the times that its matches lie between. For a backward search, every time
// and id is negated.
type candidate struct {
	group       int
	first, last int64
}

var errFound = errors.New("found")

// Search wraps around at the end.
func (t *Timeline) Search(ctx context.Context, search Search) (match Match, err error) {
	sign := int64(1)
	if search.Backward {
		sign = -1
	}
	var candidates []candidate
	for number := range t.store.Groups {
		group, before := &t.store.Groups[number], match.Count
		for i := range group.Totals {
			if total := &group.Totals[i]; group.Lanes[total.Lane].Class != report.Others && total.Name != report.OtherNames && search.Text.Matches(total.Name, total.Error) {
				match.Count += total.Count
			}
		}
		if match.AtLeast = match.AtLeast || group.Folded; match.Count > before || group.Folded {
			candidates = append(candidates, candidate{number, min(sign*group.Earliest, sign*group.Latest), max(sign*group.Earliest, sign*group.Latest)})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.first, b.first) })
	for _, after := range []place{{sign * search.Start, sign * search.ID}, {math.MinInt64, 0}} {
		if match.ID, err = t.firstAfter(ctx, after, sign, search.Text, candidates); match.ID != nil || err != nil {
			break
		}
	}
	return match, err
}

func (t *Timeline) firstAfter(ctx context.Context, after place, sign int64, text *store.Matcher, candidates []candidate) (*int64, error) {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.last < after.start })
	groups := make([]int, len(candidates))
	for i, c := range candidates {
		groups[i] = c.group
	}
	best, visited := place{math.MaxInt64, 0}, 0
	err := t.store.Scan(ctx, groups, func(decoded *store.Decoded) error {
		wanted := make([]bool, len(decoded.Ops))
		for i := range decoded.Ops {
			wanted[i] = t.store.Lanes[decoded.Lanes[i]].Class != report.Others && text.Matches(decoded.Ops[i].Name, decoded.Ops[i].Error)
		}
		for row := range decoded.Events {
			if event := &decoded.Events[row]; wanted[event.Op] {
				if here := (place{sign * event.Start, sign * store.ID(decoded.Group, row)}); here.compare(after) > 0 && here.compare(best) < 0 {
					best = here
				}
			}
		}
		if visited++; visited < len(candidates) && candidates[visited].first > best.start {
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	if err != nil || best.start == math.MaxInt64 {
		return nil, err
	}
	return new(sign * best.id), nil
}
