package ticks

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func readCounter() uint64

func osNanoseconds() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // it fails only for a clock that does not exist
	return now.Nano()
}

// The kernel watches the counter, and takes it off this list if it stops or differs between CPUs.
func counterIsStable() bool {
	sources, err := os.ReadFile("/sys/devices/system/clocksource/clocksource0/available_clocksource")
	return err == nil && slices.Contains(strings.Fields(string(sources)), counterName)
}
