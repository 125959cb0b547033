// Package storetest opens made-up reports for the viewer's tests.
package storetest

import (
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// Event is a row with the id and the lane that the store gives it.
type Event struct {
	testkit.Row
	ID   int64
	Lane int
}

// Open returns a store of the row groups, and all of its events.
func Open(t testing.TB, groups ...[]testkit.Row) (*store.Store, []Event) {
	t.Helper()
	s, err := store.New([]store.Source{{Reader: testkit.Open(t, testkit.Write(t, report.Run{}, groups...))}})
	testkit.Check(t, err)
	var events []Event
	testkit.Check(t, s.Scan(t.Context(), s.ByStart(), func(decoded *store.Decoded) error {
		for i, row := range testkit.Rows(&decoded.Batch) {
			events = append(events, Event{row, store.ID(decoded.Group, i), decoded.Lanes[decoded.Events[i].Op]})
		}
		return nil
	}))
	return s, events
}
