package report

import (
	"cmp"
	"slices"
)

// compareTracks orders the rows of a timeline: a process's threads, then its devices' streams.
func compareTracks(a, b *Op) int {
	lane := func(op *Op) uint32 {
		if op.Device != "" {
			return op.Stream
		}
		return op.Thread
	}
	return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Process, b.Process),
		cmp.Compare(a.Device, b.Device), cmp.Compare(lane(a), lane(b)))
}

// rankTracks numbers each op's track in order.
func rankTracks(ops []Op) (ranks []int32, tracks int) {
	byTrack := make([]int, len(ops))
	for i := range byTrack {
		byTrack[i] = i
	}
	slices.SortFunc(byTrack, func(a, b int) int { return compareTracks(&ops[a], &ops[b]) })
	ranks = make([]int32, len(ops))
	for i, op := range byTrack {
		if i == 0 || compareTracks(&ops[byTrack[i-1]], &ops[op]) != 0 {
			tracks++
		}
		ranks[op] = int32(tracks - 1)
	}
	return ranks, tracks
}

// sortedOrder lists the indexes of the events by track, then start. That order makes neighbouring rows
// alike, which is what compresses, and a track's events mostly arrive in it, which makes this one pass.
func sortedOrder(order []int32, ops []Op, events []Event) []int32 {
	ranks, tracks := rankTracks(ops)
	next := make([]int32, tracks+1)
	for i := range events {
		next[ranks[events[i].Op]+1]++
	}
	for track := range tracks {
		next[track+1] += next[track]
	}

	order = resized(order, len(events))
	latest, unsorted := slices.Repeat([]int64{Unknown}, tracks), make([]bool, tracks)
	for i := range events {
		track := ranks[events[i].Op]
		order[next[track]] = int32(i)
		next[track]++
		if events[i].Start < latest[track] {
			unsorted[track] = true
		}
		latest[track] = events[i].Start
	}

	var first int32
	for track, end := range next[:tracks] {
		if unsorted[track] {
			slices.SortFunc(order[first:end], func(a, b int32) int {
				return cmp.Or(cmp.Compare(events[a].Start, events[b].Start), cmp.Compare(a, b))
			})
		}
		first = end
	}
	return order
}
