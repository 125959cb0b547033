package analysis

import (
	"maps"
	"slices"

	"github.com/gpuscope/gpuscope/report"
)

// Timing sums up how long a set of events took.
type Timing struct {
	Count int64 `json:"count"`
	// Timed counts those with a duration. The other figures are of these alone.
	Timed int64 `json:"timed"`
	Total int64 `json:"total_ns"`
	// Share is Total as a fraction of its table's.
	Share float64 `json:"share"`
	*Spread
}

// Spread is absent where nothing was timed. Its quantiles are exact, by nearest rank.
type Spread struct {
	Mean   int64 `json:"mean_ns"`
	Median int64 `json:"median_ns"`
	P99    int64 `json:"p99_ns"`
	Max    int64 `json:"max_ns"`
}

// shortDurations are counted in an array, once there are enough events to be worth one.
const shortDurations = 1 << 13

// durations counts how often each duration occurs. That is exact, and small: n different durations add
// up to at least n²/2 nanoseconds.
type durations struct {
	count, timed, total int64
	short               []int64
	others              map[int64]int64
}

func (d *durations) add(duration int64) {
	d.count++
	if duration == report.Unknown {
		return
	}
	d.timed++
	d.total += duration
	if uint64(duration) < uint64(len(d.short)) {
		d.short[duration]++
		return
	}
	if d.others == nil {
		d.others = map[int64]int64{}
	}
	d.others[duration]++
	if d.timed == shortDurations {
		d.short = make([]int64, shortDurations)
	}
}

func (d *durations) timing() Timing {
	timing := Timing{Count: d.count, Timed: d.timed, Total: d.total}
	if d.timed == 0 {
		return timing
	}
	for duration, count := range d.short {
		if count > 0 {
			d.others[int64(duration)] += count
		}
	}
	d.short = nil
	sorted := slices.Sorted(maps.Keys(d.others))
	percentile := func(percent int64) int64 {
		rank, at := (d.timed*percent+99)/100, 0
		for ; rank > d.others[sorted[at]]; at++ {
			rank -= d.others[sorted[at]]
		}
		return sorted[at]
	}
	timing.Spread = &Spread{d.total / d.timed, percentile(50), percentile(99), sorted[len(sorted)-1]}
	return timing
}
