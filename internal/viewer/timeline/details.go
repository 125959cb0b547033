package timeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// Event is all that is known of one event. Null times were not recorded.
type Event struct {
	ID         int64       `json:"id"`
	Lane       int         `json:"lane"`
	Kind       report.Kind `json:"kind"`
	Domain     string      `json:"domain"`
	Name       string      `json:"name"`
	Detail     string      `json:"detail"`
	Start      int64       `json:"start_ns"`
	Duration   *int64      `json:"duration_ns"`
	Issued     *int64      `json:"issued_ns"`
	Process    uint32      `json:"pid"`
	Thread     uint32      `json:"tid"`
	Device     string      `json:"device"`
	Stream     uint32      `json:"stream"`
	Graph      uint32      `json:"graph"`
	Result     int32       `json:"result"`
	Error      string      `json:"error"`
	Unfinished bool        `json:"unfinished"`
	Grid       [3]uint64   `json:"grid"`
	Block      [3]uint32   `json:"block"`
	Registers  uint32      `json:"registers"`
	Shared     uint32      `json:"shared_bytes"`
	Bytes      uint64      `json:"bytes"`
	Address    string      `json:"address,omitempty"`
	Value      string      `json:"value,omitempty"` // text, as JSON has no NaN
}

// Details is an event with its call, or with what it caused.
type Details struct {
	Event
	Linked []Event `json:"linked"`
	// LinkedCount may be more than are listed.
	LinkedCount int `json:"linked_count"`
}

const maxLinked = 200

func known(time int64) *int64 {
	if time == report.Unknown {
		return nil
	}
	return &time
}

func describe(decoded *store.Decoded, row int) Event {
	event := &decoded.Events[row]
	op := &decoded.Ops[event.Op]
	e := Event{ID: store.ID(decoded.Group, row), Lane: decoded.Lanes[event.Op], Kind: op.Kind, Domain: op.Domain, Name: op.Name, Detail: op.Detail,
		Start: event.Start, Duration: known(event.Duration), Issued: known(event.Issued), Process: op.Process, Thread: op.Thread,
		Device: op.Device, Stream: op.Stream, Graph: op.Graph, Result: op.Result, Error: op.Error, Unfinished: op.Unfinished,
		Grid: op.Grid, Block: op.Block, Registers: op.Registers, Shared: op.SharedBytes, Bytes: event.Bytes}
	if event.Address != 0 {
		e.Address = fmt.Sprintf("%#x", event.Address)
	}
	if op.Kind == report.Counter {
		e.Value = strconv.FormatFloat(event.Value, 'g', -1, 64)
	}
	return e
}

// Details describes the event with an id.
func (t *Timeline) Details(ctx context.Context, id int64) (*Details, error) {
	decoded, row, err := t.store.Find(id)
	if err != nil {
		return nil, err
	}
	details, event := &Details{Event: describe(decoded, row), Linked: []Event{}}, decoded.Events[row]
	if event.Correlation == 0 {
		return details, nil
	}
	for _, group := range t.groupsLinkedTo(&details.Event) {
		other, err := t.store.Decode(group)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i := range other.Events {
			candidate := &other.Events[i]
			// A graph's kernels link to their call, and not to each other.
			if candidate.Correlation != event.Correlation || (other.Ops[candidate.Op].Kind == report.Call) == (details.Kind == report.Call) {
				continue
			}
			if details.LinkedCount++; len(details.Linked) < maxLinked {
				details.Linked = append(details.Linked, describe(other, i))
			}
		}
	}
	slices.SortFunc(details.Linked, func(a, b Event) int { return cmp.Compare(a.Start, b.Start) })
	return details, nil
}

// groupsLinkedTo uses the rule that whatever a call causes is issued, or starts, during the call.
func (t *Timeline) groupsLinkedTo(event *Event) []int {
	from, to := event.Start, event.Start
	switch {
	case event.Issued != nil:
		from, to = *event.Issued, *event.Issued
	case event.Unfinished:
		to = t.store.End
	case event.Duration != nil && event.Kind == report.Call:
		to += *event.Duration
	}
	own := &t.store.Lanes[event.Lane]
	var groups []int
	for _, lane := range t.store.Lanes {
		if lane.Source != own.Source || lane.Process != own.Process || (lane.Class == report.Calls) == (event.Kind == report.Call) ||
			lane.Class == report.Annotations || lane.Device == "" && lane.Thread != event.Thread {
			continue
		}
		for _, piece := range lane.Pieces {
			first, last := piece.Whole.Start, piece.Whole.End
			if piece.Whole.LastIssued != report.Unknown {
				first, last = piece.Whole.FirstIssued, piece.Whole.LastIssued
			}
			if first <= to && last >= from {
				groups = append(groups, piece.Group)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(groups)))
}
