package main

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
)

// contender is one way of running a workload.
type contender struct {
	name string
	run  func() readings
	runs []readings
}

// interleave runs every contender once a round, in rotating order, so that a machine's drift falls on
// all alike.
func interleave(contenders ...*contender) {
	for round := range *rounds {
		for i := range contenders {
			c := contenders[(round+i)%len(contenders)]
			c.runs = append(c.runs, c.run())
			log.Printf("round %d, %s: %v", round+1, c.name, c.runs[round])
		}
	}
}

// series has one value for each round.
type series []float64

func (c *contender) series(figure string) series {
	values := make(series, len(c.runs))
	for i, all := range c.runs {
		value, found := all[figure]
		if !found {
			log.Fatalf("%s gave no %s", c.name, figure)
		}
		values[i] = value
	}
	return values
}

func (s series) paired(other series, combine func(a, b float64) float64) series {
	combined := make(series, len(s))
	for i := range s {
		combined[i] = combine(s[i], other[i])
	}
	return combined
}

func (s series) over(other series) series {
	return s.paired(other, func(a, b float64) float64 { return a / b })
}

func (s series) minus(other series) series {
	return s.paired(other, func(a, b float64) float64 { return a - b })
}

func (s series) times(factor float64) series {
	return s.paired(s, func(a, _ float64) float64 { return a * factor })
}

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// interval holds the true median with at least 95% confidence, whatever the distribution. With fewer than
// six values, no interval does, and it is the whole range.
func (s series) interval() (low, high float64) {
	sorted, n := slices.Sorted(slices.Values(s)), len(s)
	exactly := math.Pow(0.5, float64(n)) // the chance that exactly `outside` values lie below the median
	outside := 0
	for tail := exactly; ; outside++ {
		exactly *= float64(n-outside) / float64(outside+1)
		if tail += exactly; tail > 0.025 {
			return sorted[outside], sorted[n-1-outside]
		}
	}
}

func (s series) show(decimals int) string {
	low, high := s.interval()
	return fmt.Sprintf("%.*f (%.*f to %.*f)", decimals, s.median(), decimals, low, decimals, high)
}

type table struct{ strings.Builder }

func newTable(headings ...string) *table {
	t := new(table)
	t.row(headings...)
	t.WriteString(strings.Repeat("|---", len(headings)) + "|\n")
	return t
}

func (t *table) row(cells ...string) { fmt.Fprintf(t, "| %s |\n", strings.Join(cells, " | ")) }
