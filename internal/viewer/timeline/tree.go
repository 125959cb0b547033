// Package timeline answers the timeline page: its tree of rows, and what each row shows at a scale.
package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/report"
)

// Style says how a row is drawn.
type Style string

// The styles of row.
const (
	Blank     Style = "blank"
	Spans     Style = "spans"
	Load      Style = "load" // the share of each pixel's time that its lanes are busy
	Bytes     Style = "bytes"
	Readings  Style = "readings"
	Projected Style = "projected" // ranges, moved to where their device work ran
)

// Row is a node of the tree. Its id is its index, and a parent comes before its children.
type Row struct {
	Parent int    `json:"parent"` // -1 for none
	Role   string `json:"role"`   // host, process, device, thread, lane or overview
	Label  string `json:"label"`
	Note   string `json:"note,omitempty"`
	Style  Style  `json:"style"`
	Lanes  []int  `json:"lanes"`

	annotations []int // the lanes that a Projected row takes its ranges from
}

// Timeline is safe for concurrent use.
type Timeline struct {
	Rows  []Row
	store *store.Store
}

// New lays out the rows. The first two are the overview's: all device work, and all calls.
func New(s *store.Store) *Timeline {
	t := &Timeline{store: s}
	var drawn []int
	for id, lane := range s.Lanes {
		if lane.Class != report.Others {
			drawn = append(drawn, id)
		}
	}
	slices.SortFunc(drawn, func(i, j int) int {
		a, b := &s.Lanes[i], &s.Lanes[j]
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Process, b.Process), cmp.Compare(a.Device, b.Device),
			cmp.Compare(a.Thread, b.Thread), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Name, b.Name))
	})
	t.add(Row{Parent: -1, Role: "overview", Label: "GPU", Style: Load, Lanes: t.only(drawn, isDeviceWork)})
	t.add(Row{Parent: -1, Role: "overview", Label: "Calls", Style: Load, Lanes: t.only(drawn, of(report.Calls))})
	for _, onHost := range split(t, drawn, func(l *store.Lane) string { return l.Host }) {
		host := t.add(Row{Parent: -1, Role: "host", Label: cmp.Or(s.Lanes[onHost[0]].Host, "Host"), Style: Blank, Lanes: onHost})
		for _, inProcess := range split(t, onHost, func(l *store.Lane) [2]int { return [2]int{l.Source, int(l.Process)} }) {
			t.addProcess(host, inProcess)
		}
	}
	return t
}

func (t *Timeline) add(row Row) int {
	row.Lanes = append([]int{}, row.Lanes...)
	t.Rows = append(t.Rows, row)
	return len(t.Rows) - 1
}

func of(class report.Class) func(*store.Lane) bool {
	return func(lane *store.Lane) bool { return lane.Class == class }
}

func isGraph(lane *store.Lane) bool {
	return lane.Class == report.Memory || lane.Class == report.Readings
}

func isDeviceWork(lane *store.Lane) bool { return lane.Class == report.Work && lane.Device != "" }

func (t *Timeline) only(lanes []int, wanted func(*store.Lane) bool) []int {
	return slices.DeleteFunc(slices.Clone(lanes), func(id int) bool { return !wanted(&t.store.Lanes[id]) })
}

// split groups lanes by a key, in order of first appearance.
func split[K comparable](t *Timeline, lanes []int, key func(*store.Lane) K) (parts [][]int) {
	places := map[K]int{}
	for _, id := range lanes {
		k := key(&t.store.Lanes[id])
		if _, known := places[k]; !known {
			places[k], parts = len(parts), append(parts, nil)
		}
		parts[places[k]] = append(parts[places[k]], id)
	}
	return parts
}

func (t *Timeline) addProcess(host int, lanes []int) {
	facts := t.store.Process(&t.store.Lanes[lanes[0]])
	process := t.add(Row{Parent: host, Role: "process", Label: cmp.Or(facts.Command, "Process"), Note: fmt.Sprint("pid ", facts.ID), Style: Blank, Lanes: lanes})
	for _, onDevice := range split(t, t.only(lanes, func(l *store.Lane) bool { return l.Device != "" }), func(l *store.Lane) string { return l.Device }) {
		name, work := t.store.Lanes[onDevice[0]].Device, t.only(onDevice, isDeviceWork)
		device := t.add(Row{Parent: process, Role: "device", Label: cmp.Or(facts.Devices[name], "Device"), Note: name, Style: Load, Lanes: work})
		if ranges := t.only(lanes, t.hasRanges); len(ranges) > 0 && len(work) > 0 {
			t.add(Row{Parent: device, Role: "lane", Label: "Ranges on GPU", Style: Projected, Lanes: work, annotations: ranges})
		}
		for _, id := range work {
			t.add(Row{Parent: device, Role: "lane", Label: fmt.Sprint("Stream ", t.store.Lanes[id].Stream), Style: Spans, Lanes: []int{id}})
		}
		t.addGraphs(device, onDevice)
	}
	onThreads := t.only(lanes, func(l *store.Lane) bool { return l.Device == "" })
	t.addGraphs(process, onThreads)
	spans := t.only(onThreads, func(l *store.Lane) bool { return !isGraph(l) })
	for _, onThread := range split(t, spans, func(l *store.Lane) uint32 { return l.Thread }) {
		t.addThread(process, onThread, facts.Threads)
	}
}

func (t *Timeline) hasRanges(lane *store.Lane) bool {
	return lane.Class == report.Annotations && slices.ContainsFunc(lane.Pieces, func(piece store.Piece) bool {
		return slices.ContainsFunc(t.store.Groups[piece.Group].Totals, func(total report.Total) bool {
			return total.Lane == piece.Lane && total.Kind == report.Range
		})
	})
}

func (t *Timeline) addGraphs(parent int, lanes []int) {
	byName := func(l *store.Lane) string { return l.Name }
	for _, part := range split(t, t.only(lanes, of(report.Memory)), byName) {
		t.add(Row{Parent: parent, Role: "lane", Label: "Memory in use", Note: t.store.Lanes[part[0]].Name, Style: Bytes, Lanes: part})
	}
	for _, part := range split(t, t.only(lanes, of(report.Readings)), byName) {
		t.add(Row{Parent: parent, Role: "lane", Label: cmp.Or(t.store.Lanes[part[0]].Name, "Counter"), Style: Readings, Lanes: part})
	}
}

var laneLabels = map[report.Class]string{report.Annotations: "Ranges", report.Calls: "Calls", report.Work: "Work with no times"}

func (t *Timeline) addThread(process int, lanes []int, names map[uint32]string) {
	id := t.store.Lanes[lanes[0]].Thread
	row := Row{Parent: process, Role: "thread", Label: cmp.Or(names[id], "Thread"), Note: fmt.Sprint("tid ", id), Style: Blank, Lanes: lanes}
	if len(lanes) == 1 {
		row.Style = Spans
		t.add(row)
		return
	}
	thread := t.add(row)
	for _, lane := range lanes {
		t.add(Row{Parent: thread, Role: "lane", Label: laneLabels[t.store.Lanes[lane].Class], Style: Spans, Lanes: []int{lane}})
	}
}
