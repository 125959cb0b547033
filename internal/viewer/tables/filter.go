// Package tables answers the pages that list and sum events. Each answer comes as a series of updates:
// first what the digests tell at once, then more as a scan goes on. A scan ends when its request does.
package tables

import (
	"math"
	"slices"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// Kinds gives the kinds of event in each table.
var Kinds = map[string][]report.Kind{
	"launches":  {report.Kernel},
	"calls":     {report.Call},
	"transfers": {report.Copy, report.Fill},
	"ranges":    {report.Range},
	"all":       {report.Kernel, report.Copy, report.Fill, report.Call, report.Range},
}

// Filter picks events.
type Filter struct {
	Table string // a key of Kinds
	Text  string // part of the name, or of the error's
	// Name, if HasName, is the whole name.
	Name    string
	HasName bool
	// From and To bound the start, and Shortest and Longest the duration. The upper bounds are excluded.
	From, To, Shortest, Longest int64
}

// Everything returns the filter that passes a whole table.
func Everything(table string) Filter {
	return Filter{Table: table, From: math.MinInt64, To: math.MaxInt64, Shortest: report.Unknown, Longest: math.MaxInt64}
}

// sieve applies a filter, for one goroutine.
type sieve struct {
	Filter
	store  *store.Store
	text   *store.Matcher
	wanted []bool
}

func newSieve(s *store.Store, filter Filter) *sieve {
	return &sieve{Filter: filter, store: s, text: store.NewMatcher(filter.Text)}
}

func (s *sieve) passes(kind report.Kind, name, failure string) bool {
	return slices.Contains(Kinds[s.Table], kind) && (!s.HasName || name == s.Name) && s.text.Matches(name, failure)
}

// totals yields those of a group whose events may pass.
func (s *sieve) totals(group int) func(func(*report.Total) bool) {
	return func(yield func(*report.Total) bool) {
		totals := s.store.Groups[group].Totals
		for i := range totals {
			total := &totals[i]
			folded := total.Name == report.OtherNames && slices.Contains(Kinds[s.Table], total.Kind)
			if total.Longest >= s.Shortest && (folded || s.passes(total.Kind, total.Name, total.Error)) && !yield(total) {
				return
			}
		}
	}
}

// groups lists those that may have a match, earliest first.
func (s *sieve) groups() []int {
	return slices.DeleteFunc(s.store.Overlapping(s.From, s.To-1), func(group int) bool {
		for range s.totals(group) {
			return false
		}
		return true
	})
}

// isWhole reports whether a group's totals are exactly those of its events that pass.
func (s *sieve) isWhole(number int) bool {
	group := &s.store.Groups[number]
	return !group.Folded && group.Earliest >= s.From && group.Latest < s.To && s.Shortest == report.Unknown && s.Longest == math.MaxInt64
}

// matches yields the rows of the events that pass.
func (s *sieve) matches(decoded *store.Decoded) func(func(int, *report.Event) bool) {
	s.wanted = s.wanted[:0]
	for i := range decoded.Ops {
		op := &decoded.Ops[i]
		s.wanted = append(s.wanted, s.passes(op.Kind, op.Name, op.Error))
	}
	return func(yield func(int, *report.Event) bool) {
		for row := range decoded.Events {
			event := &decoded.Events[row]
			if s.wanted[event.Op] && event.Start >= s.From && event.Start < s.To && event.Duration >= s.Shortest && event.Duration < s.Longest && !yield(row, event) {
				return
			}
		}
	}
}
