package main

import (
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

func TestIntervalsMatchTheSignTest(t *testing.T) {
	for n, want := range map[int]string{1: "1 (1 to 1)", 7: "4 (1 to 7)", 9: "5 (2 to 8)", 15: "8 (4 to 12)", 25: "13 (8 to 18)"} {
		var values series
		for i := range n {
			values = append(values, float64(n-i))
		}
		testkit.Equal(t, want, values.show(0), want)
	}
}
