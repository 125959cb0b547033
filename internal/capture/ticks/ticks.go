// Package ticks reads the counter that agents stamp events with, and converts it to nanoseconds.
package ticks

import (
	"math"
	"time"
)

// Clock maps ticks to nanoseconds since its origin.
type Clock struct {
	// UsesOS is set where the CPU's counter cannot be trusted, so that ticks are the OS's nanoseconds.
	UsesOS bool
	Origin uint64
	// Period is nanoseconds a tick, and 0 until Calibrate has run.
	Period float64

	originNS int64 // 0 in a clock that another process started
}

// Start returns a clock whose origin is now.
func Start() Clock {
	c := Clock{UsesOS: !counterIsStable()}
	c.Origin, c.originNS = c.pair()
	return c
}

// Now returns the present tick.
func (c *Clock) Now() uint64 {
	if c.UsesOS {
		return uint64(osNanoseconds())
	}
	return readCounter()
}

// pair reads both clocks at one moment. The tightest of a few tries rules out an interruption.
func (c *Clock) pair() (tick uint64, ns int64) {
	tightest := uint64(math.MaxUint64)
	for range 16 {
		before, reading, after := c.Now(), osNanoseconds(), c.Now()
		if after-before < tightest {
			tightest, tick, ns = after-before, before+(after-before)/2, reading
		}
	}
	return tick, ns
}

// Calibrate fixes the period, if it is not fixed yet. It then never changes, so that events converted
// at different times keep their order. Ten milliseconds give it to a few parts in a million.
func (c *Clock) Calibrate() {
	switch {
	case c.Period != 0:
	case c.UsesOS:
		c.Period = 1
	default:
		firstTick, firstNS := c.Origin, c.originNS
		if firstNS == 0 {
			firstTick, firstNS = c.pair()
			time.Sleep(10 * time.Millisecond)
		}
		tick, ns := c.pair()
		c.Period = float64(ns-firstNS) / float64(tick-firstTick)
	}
}

// Nanoseconds converts a tick. The clock must be calibrated.
func (c *Clock) Nanoseconds(tick uint64) int64 {
	return int64(float64(int64(tick-c.Origin)) * c.Period)
}
