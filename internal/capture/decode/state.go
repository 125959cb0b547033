package decode

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"maps"
	"slices"

	"github.com/gpuscope/gpuscope/report"
)

// Limits on what may wait for its other half, so that memory stays flat whatever the program does.
const (
	maxOpenSpans    = 1 << 16
	maxAwaitedWork  = 1 << 18
	maxAgentNotices = 64
)

// State is all that a decoder carries from one chunk to the next. encoding/gob can save it.
type State struct {
	Batch report.Batch

	Open      waiting              // spans, by span id
	EarlyEnds map[uint64]spanEnd   // late ends that were decoded before their span
	Expected  waiting              // device work with no times yet, by correlation
	Answered  map[uint64]bool      // times that were decoded before their launch
	Offsets   map[DeviceKey]*int64 // what to add to a device's clock

	Images     map[uint32]*report.Process
	NamedByAPI map[[2]uint32]bool // image and thread
	Notices    []AgentNotice

	Latest        int64 // the end of the last event
	Untimed       int64 // device work emitted without times
	Forgotten     int64 // expected work that was given up, less answers that found none
	DamagedChunks int64
}

func (s *State) initialise() {
	ensure(&s.Open)
	ensure(&s.EarlyEnds)
	ensure(&s.Expected)
	ensure(&s.Answered)
	ensure(&s.Offsets)
	ensure(&s.Images)
	ensure(&s.NamedByAPI)
}

func ensure[M ~map[K]V, K comparable, V any](m *M) {
	if *m == nil {
		*m = M{}
	}
}

// Unaccounted returns how much device work is in the report neither with times nor without.
func (s *State) Unaccounted() int64 { return max(s.Forgotten-int64(len(s.Answered)), 0) }

func (d *Decoder) limitState() {
	if len(d.Open) > maxOpenSpans {
		for _, id := range d.Open.oldestFirst()[:maxOpenSpans/2] {
			d.abandonSpan(id)
		}
	}
	if len(d.EarlyEnds) > maxOpenSpans {
		for _, id := range slices.Sorted(maps.Keys(d.EarlyEnds))[:maxOpenSpans/2] {
			delete(d.EarlyEnds, id)
		}
	}
	// Emitting these as untimed would count them twice if their times came after all.
	if len(d.Expected) > maxAwaitedWork {
		d.Forgotten += int64(len(d.Expected))
		clear(d.Expected)
	}
	if len(d.Answered) > maxAwaitedWork {
		d.Forgotten -= int64(len(d.Answered))
		clear(d.Answered)
	}
}

// waiter is the first half of an event.
type waiter struct {
	op          *sharedOp
	start       int64
	correlation uint64
	bytes       uint64
}

type waiting map[uint64]waiter

func (w waiting) oldestFirst() []uint64 {
	return slices.SortedFunc(maps.Keys(w), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(w[a].start, w[b].start), cmp.Compare(a, b))
	})
}

// savedWaiting stores each op once, where gob would repeat a long kernel name for every launch.
type savedWaiting struct {
	Ops  []report.Op
	Rows []uint64 // savedRowSize numbers for each waiter
}

const savedRowSize = 5

func (w waiting) GobEncode() ([]byte, error) {
	saved := savedWaiting{Rows: make([]uint64, 0, savedRowSize*len(w))}
	indexes := map[*sharedOp]int{}
	for key, waiter := range w {
		index, known := indexes[waiter.op]
		if !known {
			index = len(saved.Ops)
			indexes[waiter.op] = index
			saved.Ops = append(saved.Ops, waiter.op.Op)
		}
		saved.Rows = append(saved.Rows, key, uint64(index), uint64(waiter.start), waiter.correlation, waiter.bytes)
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(saved)
	return encoded.Bytes(), err
}

func (w *waiting) GobDecode(encoded []byte) error {
	var saved savedWaiting
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&saved); err != nil {
		return err
	}
	ops := make([]sharedOp, len(saved.Ops))
	for i, op := range saved.Ops {
		ops[i].Op = op
	}
	*w = waiting{}
	for row := range slices.Chunk(saved.Rows, savedRowSize) {
		if len(row) < savedRowSize || row[1] >= uint64(len(ops)) {
			return errors.New("a waiting event has no op")
		}
		(*w)[row[0]] = waiter{&ops[row[1]], int64(row[2]), row[3], row[4]}
	}
	return nil
}
