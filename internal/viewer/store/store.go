// Package store holds reports open for the viewer. It keeps each row group's digest in memory, and fetches
// finer outlines and events as they are asked for, so that neither opening time nor memory follows the
// number of events.
package store

import (
	"cmp"
	"maps"
	"math"
	"runtime"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"github.com/gpuscope/gpuscope/report"
)

// Store is one or more reports on one clock, which starts with the earliest run. It is safe for concurrent use.
type Store struct {
	Sources []Source
	Groups  []Group
	Lanes   []Lane
	// Start and End enclose the runs and all of their events.
	Start, End int64
	Events     int64

	outlines *lru.Cache[int, [][]report.Block]
	decoded  *lru.Cache[int, *Decoded]
}

// Source is one report.
type Source struct {
	*report.Reader
	Path   string
	Offset int64 // what puts its times on the store's clock
}

// Group is one row group. Its times are on the store's clock.
type Group struct {
	*report.Digest
	Source           int
	Earliest, Latest int64
	Folded           bool  // some of its names are report.OtherNames
	LaneIDs          []int // by the digest's lanes

	index int // in its report
}

// Lane is a lane with the pieces of it that the groups hold.
type Lane struct {
	report.Lane
	Source int
	Pieces []Piece
}

// Piece is one lane of one group.
type Piece struct {
	Group, Lane int // Lane is an index into the group's digest
	Whole       report.Block
	Widest      int64 // of its coarse blocks that stand for several events
}

// An event's id is its group and its row there.
const rowBits = 18

// ID returns the id of an event.
func ID(group, row int) int64 { return int64(group)<<rowBits | int64(row) }

// GroupOf returns the group that holds an event.
func GroupOf(id int64) int { return int(id >> rowBits) }

const (
	cachedOutlines = 64
	cachedGroups   = 10
)

// New takes over the readers.
func New(sources []Source) (*Store, error) {
	s := &Store{Sources: sources}
	s.outlines, _ = lru.New[int, [][]report.Block](cachedOutlines) // they fail only for a size below 1
	s.decoded, _ = lru.New[int, *Decoded](cachedGroups)
	origin := slices.MinFunc(sources, func(a, b Source) int { return a.Run.Start.Compare(b.Run.Start) }).Run.Start
	for i := range sources {
		source := &sources[i]
		source.Offset = min(source.Run.Start.Sub(origin), 100*24*time.Hour).Nanoseconds() // the page's numbers are exact up to here
		s.End, s.Events = max(s.End, source.Offset+source.Run.Duration), s.Events+source.Events()
		for index, group := range source.Groups {
			placed := Group{Source: i, Earliest: group.Earliest + source.Offset, Latest: group.Latest + source.Offset, index: index}
			s.Groups, s.Start, s.End = append(s.Groups, placed), min(s.Start, placed.Earliest), max(s.End, placed.Latest)
		}
	}
	s.End = max(s.End, s.Start+1)

	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for group := range s.Groups {
		readers.Go(func() error { return s.readDigest(group) })
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	s.listLanes()
	return s, nil
}

func (s *Store) readDigest(number int) (err error) {
	group := &s.Groups[number]
	if group.Digest, err = s.Sources[group.Source].Digest(group.index); err != nil {
		return err
	}
	group.Folded = slices.ContainsFunc(group.Totals, func(total report.Total) bool { return total.Name == report.OtherNames })
	s.place(number, group.Outlines)
	return nil
}

// place puts a group's blocks on the store's clock, and turns their rows into ids.
func (s *Store) place(group int, outlines [][]report.Block) {
	offset := s.Sources[s.Groups[group].Source].Offset
	for _, blocks := range outlines {
		for i := range blocks {
			b := &blocks[i]
			b.Start, b.End, b.Row = b.Start+offset, min(b.End+offset, s.End), ID(group, int(b.Row))
			if b.LastIssued != report.Unknown {
				b.FirstIssued, b.LastIssued = b.FirstIssued+offset, b.LastIssued+offset
			}
		}
	}
}

func (s *Store) listLanes() {
	type key struct {
		report.Lane
		source int
	}
	ids := map[key]int{}
	for _, number := range s.ByStart() {
		group := &s.Groups[number]
		group.LaneIDs = make([]int, len(group.Lanes))
		for i, lane := range group.Lanes {
			id, known := ids[key{lane, group.Source}]
			if !known {
				id, s.Lanes = len(s.Lanes), append(s.Lanes, Lane{Lane: lane, Source: group.Source})
				ids[key{lane, group.Source}] = id
			}
			group.LaneIDs[i] = id
			if blocks := group.Outlines[i]; len(blocks) > 0 {
				s.Lanes[id].Pieces = append(s.Lanes[id].Pieces, newPiece(number, i, blocks))
			}
		}
	}
}

func newPiece(group, lane int, blocks []report.Block) Piece {
	piece := Piece{Group: group, Lane: lane, Whole: blocks[0]}
	for i := range blocks {
		if i > 0 {
			piece.Whole.Absorb(&blocks[i])
		}
		if blocks[i].Count > 1 {
			piece.Widest = max(piece.Widest, blocks[i].End-blocks[i].Start)
		}
	}
	return piece
}

// ByStart lists the groups, earliest first.
func (s *Store) ByStart() []int { return s.Overlapping(math.MinInt64, math.MaxInt64) }

// Overlapping lists the groups that may have an event between two times, earliest first.
func (s *Store) Overlapping(from, to int64) []int {
	var groups []int
	for i := range s.Groups {
		if s.Groups[i].Latest >= from && s.Groups[i].Earliest <= to {
			groups = append(groups, i)
		}
	}
	slices.SortStableFunc(groups, func(a, b int) int { return cmp.Compare(s.Groups[a].Earliest, s.Groups[b].Earliest) })
	return groups
}

// Process returns what a lane's report says of its process: after its last exec, with earlier names kept.
func (s *Store) Process(lane *Lane) report.Process {
	merged := report.Process{Host: lane.Host, ID: lane.Process, Threads: map[uint32]string{}, Devices: map[string]string{}}
	for _, process := range s.Sources[lane.Source].Run.Processes {
		if process.ID == lane.Process && process.Host == lane.Host {
			merged.Command = process.Command
			maps.Copy(merged.Threads, process.Threads)
			maps.Copy(merged.Devices, process.Devices)
		}
	}
	return merged
}
