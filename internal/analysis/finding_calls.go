package analysis

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gpuscope/gpuscope/internal/words"
)

func diedInCall(stats *Stats) Finding {
	finding := Finding{ID: "died-in-call", Title: "The program was inside a GPU call when it was killed", Confidence: "certain",
		Detail:    "The call may be the cause, or may only have been waiting on another thread.",
		NextSteps: []string{"Look at the calls just before it on the timeline, and at their results."}}
	for _, call := range stats.Calls {
		if call.Unfinished > 0 && stats.Exit != nil && stats.Exit.Signal != "" {
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s had not returned at the %s", call.Name, stats.Exit.Signal))
		}
	}
	return finding
}

func failedCalls(stats *Stats) Finding {
	finding := Finding{ID: "failed-calls", Title: "Some calls failed", Confidence: "certain",
		Detail:    "Libraries probe for features with calls that fail, so not every failure is a fault.",
		NextSteps: []string{"Search the timeline for the error's name, and start with the first."}}
	for _, call := range stats.Calls {
		for _, name := range slices.Sorted(maps.Keys(call.ErrorNames)) {
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s returned %s, %s", call.Name, name, words.Counted(call.ErrorNames[name], "time")))
		}
	}
	return finding
}
