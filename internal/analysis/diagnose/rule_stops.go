package diagnose

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

func killedForMemory(s subject) *analysis.Finding {
	if s.Kind != report.OutOfMemory {
		return nil
	}
	return &analysis.Finding{ID: "out-of-memory", Title: "The system killed it for lack of memory", Confidence: likely,
		Detail:    "This is the host's memory, or a container's or job's share of it, and not the GPU's.",
		Evidence:  []string{"it got SIGKILL, and the kernel's count of such kills rose during the run", "at its peak it held " + humanize.IBytes(s.PeakBytes)},
		NextSteps: []string{"raise the limit, or use fewer workers or smaller batches; dmesg has the kernel's account"}}
}

func hang(s subject) *analysis.Finding {
	const shown = 4
	if s.Kind != report.Hang {
		return nil
	}
	finding := &analysis.Finding{ID: "hang", Title: "This is where it was", Confidence: certain, Place: s.place(),
		Detail:    "One look cannot tell a hang from slow progress.",
		NextSteps: []string{"see who waits for whom, in every thread's stack: gpuscope explain --stacks REPORT"}}
	if len(s.Threads) == 0 {
		finding.Title, finding.NextSteps = "Its stacks could not be taken", []string{"see the note on what was not watched"}
	}
	for i, thread := range s.Threads {
		if api := apiOf(thread.Frames); thread.Cut == report.CutNotStopped {
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("thread %d is stuck inside the kernel, perhaps in a driver", thread.Thread))
		} else if i > 0 && len(finding.Evidence) < shown && (api != "" || slices.ContainsFunc(thread.Frames, func(f report.StackFrame) bool { return isOwn(f) && f.Line > 0 })) {
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("thread %d is in %s", thread.Thread, placeOf(thread.Frames, api)))
		}
		if api := apiOf(thread.Frames); api != "" {
			finding.Title = "It is inside a GPU call"
		}
	}
	finding.Evidence = append(finding.Evidence, s.unfinishedWork("no end was seen of")...)
	finding.Evidence = append(finding.Evidence, "it has "+words.Counted(int64(len(s.Threads)), "thread"))
	return finding
}
