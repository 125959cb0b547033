package tables

import (
	"cmp"
	"context"
	"slices"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// Sum is the events of one name.
type Sum struct {
	Kind   report.Kind `json:"kind"`
	Name   string      `json:"name"`
	Count  int64       `json:"count"`
	Timed  int64       `json:"timed"`
	Total  int64       `json:"total_ns"`
	Max    int64       `json:"max_ns"`
	Bytes  int64       `json:"bytes"`
	Errors int64       `json:"errors"`
	// Median and P99 are null until the scan has met the name, and of its events so far until it is done.
	Median *int64 `json:"median_ns"`
	P99    *int64 `json:"p99_ns"`

	durations histogram
}

// Sums is an update of a grouped table. Its rows are by total time, greatest first.
type Sums struct {
	Progress float64 `json:"progress"` // 1 in the last update
	Rows     []Sum   `json:"rows"`
	Bars     []Bar   `json:"bars"`
}

// MaxNames is the most rows in a grouped table. Further names are summed as report.OtherNames.
const MaxNames = 5000

type sumKey struct {
	kind report.Kind
	name string
}

type summer struct {
	*sieve
	sums      map[sumKey]*Sum
	durations histogram
}

func (s *summer) sum(kind report.Kind, name string) *Sum {
	key := sumKey{kind, name}
	if s.sums[key] == nil && len(s.sums) >= MaxNames {
		key.name = report.OtherNames
	}
	if s.sums[key] == nil {
		s.sums[key] = &Sum{Kind: kind, Name: key.name}
	}
	return s.sums[key]
}

func (s *Sum) add(total *report.Total) {
	s.Count, s.Timed, s.Total, s.Max, s.Bytes = s.Count+total.Count, s.Timed+total.Timed, s.Total+total.Duration, max(s.Max, total.Longest), s.Bytes+total.Bytes
	if total.Error != "" {
		s.Errors += total.Count
	}
}

func (s *summer) addEvents(decoded *store.Decoded) {
	sums, totals := make([]*Sum, len(decoded.Ops)), make([]report.Total, len(decoded.Ops))
	for _, event := range s.matches(decoded) {
		if sums[event.Op] == nil {
			sums[event.Op] = s.sum(decoded.Ops[event.Op].Kind, decoded.Ops[event.Op].Name)
		}
		total := &totals[event.Op]
		total.Count, total.Bytes = total.Count+1, total.Bytes+int64(event.Bytes)
		if event.Duration != report.Unknown {
			total.Timed, total.Duration, total.Longest = total.Timed+1, total.Duration+event.Duration, max(total.Longest, event.Duration)
			sums[event.Op].durations.add(event.Duration)
			s.durations.add(event.Duration)
		}
	}
	for op, sum := range sums {
		if sum != nil && !s.isWhole(decoded.Group) {
			totals[op].Label = &report.Label{Error: decoded.Ops[op].Error}
			sum.add(&totals[op])
		}
	}
}

func (s *summer) update(progress float64) *Sums {
	update := &Sums{progress, make([]Sum, 0, len(s.sums)), s.durations.bars()}
	for _, sum := range s.sums {
		sum.Median, sum.P99 = sum.durations.percentile(50, sum.Max), sum.durations.percentile(99, sum.Max)
		update.Rows = append(update.Rows, *sum)
	}
	slices.SortFunc(update.Rows, func(a, b Sum) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return update
}

// Group sums the events that pass a filter, by name.
func Group(ctx context.Context, from *store.Store, filter Filter, publish func(*Sums) error) error {
	s := summer{sieve: newSieve(from, filter), sums: map[sumKey]*Sum{}}
	var cut, whole []int
	for _, group := range s.groups() {
		if !s.isWhole(group) {
			cut = append(cut, group)
			continue
		}
		whole = append(whole, group)
		for total := range s.totals(group) {
			s.sum(total.Kind, total.Name).add(total)
		}
	}
	// The groups that the filter cuts come first, as they complete the totals.
	groups, done := slices.Concat(cut, whole), 0
	var pace store.Pace
	err := from.Scan(ctx, groups, func(decoded *store.Decoded) error {
		s.addEvents(decoded)
		if done++; done < len(groups) && done >= min(len(cut), 4) && pace.Due() {
			return publish(s.update(float64(done) / float64(len(groups))))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return publish(s.update(1))
}
