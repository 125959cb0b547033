package testkit

import (
	"fmt"
	"math/rand/v2"

	"pgregory.net/rapid"

	"github.com/gpuscope/gpuscope/report"
)

// RandomSpan is about how long the runs of RandomGroups are.
const RandomSpan = 4_000_000

// RandomGroups makes row groups of up to the given size, as untidy as a report may be: they overlap in time,
// and have ties, failures, overlapping and unfinished events, and work with no call or no times.
func RandomGroups(t *rapid.T, most int) [][]Row {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	groups := make([][]Row, rapid.IntRange(1, 5).Draw(t, "groups"))
	correlation := uint64(0)
	for i := range groups {
		first, width := random.Int64N(RandomSpan/2), 1+random.Int64N(RandomSpan/2)
		for range 1 + random.IntN(most/2) {
			correlation++
			row := Row{Start: (first + random.Int64N(width)) &^ 3, Duration: random.Int64N(1 << random.IntN(13)), Issued: report.Unknown}
			row.Host, row.Process, row.Thread, row.Name = "host", 1+random.Uint32N(2), 1+random.Uint32N(2), fmt.Sprint("name ", random.IntN(7))
			groups[i] = append(groups[i], randomEvents(random, row, correlation)...)
		}
	}
	return groups
}

func randomEvents(random *rand.Rand, row Row, correlation uint64) []Row {
	switch random.IntN(40) {
	case 0:
		row.Kind, row.Duration = report.Range, random.Int64N(RandomSpan/8)
		return []Row{row}
	case 1, 2, 3:
		row.Kind, row.Device, row.Duration, row.Bytes = []report.Kind{report.Alloc, report.Free}[random.IntN(2)], "cuda:0", 0, 1+random.Uint64N(1000)
		return []Row{row}
	}
	row.Kind, row.Correlation = report.Call, correlation
	work := row
	work.Kind, work.Device, work.Stream = []report.Kind{report.Kernel, report.Kernel, report.Copy}[random.IntN(3)], "cuda:0", 1+random.Uint32N(2)
	work.Issued, work.Start, work.Duration = row.Start, row.End()+random.Int64N(2000), random.Int64N(1<<random.IntN(13))
	if work.Kind == report.Copy {
		work.Bytes = random.Uint64N(50)
	}
	switch random.IntN(1000) {
	case 0:
		row.Unfinished, row.Duration = true, report.Unknown
	case 1, 2, 3:
		row.Result, row.Error = 2, "NO_MEMORY"
	case 4, 5, 6:
		work.Start, work.Duration = work.Issued, report.Unknown
	case 7, 8, 9:
		return []Row{work}
	}
	return []Row{row, work}
}
