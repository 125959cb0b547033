package tables

import (
	"math"
	"math/bits"
	"slices"
)

// Buckets are exact below 2<<fineBits nanoseconds, and then cut each doubling into 1<<fineBits.
const fineBits = 7

// histogram counts durations to within half a percent, in memory that follows their spread alone.
type histogram struct {
	first  int
	counts []int64
}

func bucketOf(duration int64) int {
	shift := max(bits.Len64(uint64(duration))-fineBits-1, 0)
	return shift<<fineBits + int(duration>>shift)
}

// floorOf returns the shortest duration in a bucket.
func floorOf(bucket int) int64 {
	shift := max(bucket>>fineBits-1, 0)
	return int64(bucket-shift<<fineBits) << shift
}

func (h *histogram) add(duration int64) {
	if duration < 0 {
		return
	}
	bucket := bucketOf(duration)
	if uint(bucket-h.first) >= uint(len(h.counts)) {
		h.widen(bucket)
	}
	h.counts[bucket-h.first]++
}

func (h *histogram) widen(bucket int) {
	if len(h.counts) == 0 {
		h.first = bucket
	}
	below, above := max(h.first-bucket, 0), max(bucket+1-h.first-len(h.counts), 0)
	h.first, h.counts = h.first-below, slices.Concat(make([]int64, below), h.counts, make([]int64, above))
}

// percentile is by nearest rank, and nil if nothing was counted.
func (h *histogram) percentile(percent, longest int64) *int64 {
	var total int64
	for _, count := range h.counts {
		total += count
	}
	rank := (total*percent + 99) / 100
	for i, count := range h.counts {
		if rank -= count; rank <= 0 {
			low := floorOf(h.first + i)
			return new(min(low+(floorOf(h.first+i+1)-low)/2, longest))
		}
	}
	return nil
}

// Bar counts the durations from From up to To.
type Bar struct {
	From  int64 `json:"from_ns"`
	To    int64 `json:"to_ns"`
	Count int64 `json:"count"`
}

const mostBars = 64

func (h *histogram) bars() []Bar {
	bars := []Bar{}
	low := h.first
	for low < h.first+len(h.counts) {
		// Each bar is wider than the last by the same factor, even where the buckets are not.
		span := float64(floorOf(h.first+len(h.counts))) / float64(max(floorOf(h.first), 1))
		high := bucketOf(int64(float64(floorOf(low)) * math.Pow(span, 1.0/mostBars)))
		high = min(max(high, low+1), h.first+len(h.counts))
		bar := Bar{From: floorOf(low), To: floorOf(high)}
		for _, count := range h.counts[low-h.first : high-h.first] {
			bar.Count += count
		}
		bars, low = append(bars, bar), high
	}
	return bars
}
