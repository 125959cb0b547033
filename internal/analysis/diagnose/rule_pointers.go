package diagnose

import (
	"cmp"
	"fmt"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

// No OS maps this much at the bottom of memory, so an address in it is null plus a field's offset.
const nullZone = 64 << 10

func (s subject) nearNull() bool {
	target, known := s.Target.Value()
	return known && target < nullZone
}

func (s subject) nullEvidence() string {
	if target, _ := s.Target.Value(); target > 0 {
		return fmt.Sprintf("%s: null plus %d bytes, as for a field or an element", what(s.Incident), target)
	}
	return what(s.Incident)
}

func nullPointer(s subject) *analysis.Finding {
	if !s.nearNull() {
		return nil
	}
	return &analysis.Finding{ID: "null-pointer", Title: "A null pointer was followed", Confidence: certain, Place: s.place(),
		Evidence: []string{s.nullEvidence()}, NextSteps: []string{"find where the pointer was set; an allocation, lookup or open may have failed unchecked"}}
}

func nullCall(s subject) *analysis.Finding {
	if !s.nearNull() || s.Access != report.AccessExecute {
		return nil
	}
	return &analysis.Finding{ID: "null-call", Title: "A null function pointer was called", Confidence: certain, Place: s.place(),
		Evidence:  []string{what(s.Incident)},
		NextSteps: []string{"check that the pointer was loaded; dlsym and GetProcAddress give null for a function that is missing, or before a context is current"}}
}

func nonCanonical(s subject) *analysis.Finding {
	if s.Region != report.RegionNonCanonical {
		return nil
	}
	return &analysis.Finding{ID: "non-canonical", Title: "Data was used as a pointer", Confidence: likely, Place: s.place(),
		Detail:    "The pointer was never set, was overwritten, or lies in freed memory.",
		Evidence:  []string{what(s.Incident) + ", a non-canonical address, which no pointer can have"},
		NextSteps: []string{sanitise}}
}

func readOnlyWrite(s subject) *analysis.Finding {
	if s.Region != report.RegionReadOnly {
		return nil
	}
	return &analysis.Finding{ID: "read-only-write", Title: "Read-only memory was written to", Confidence: certain, Place: s.place(),
		Evidence: []string{what(s.Incident)}, NextSteps: []string{"look for a string literal, a const object or a read-only mapping that is changed in place"}}
}

func cutMapping(s subject) *analysis.Finding {
	if s.Reason != "BUS_ADRERR" {
		return nil
	}
	return &analysis.Finding{ID: "cut-mapping", Title: "A mapped file had no page there", Confidence: likely, Place: s.place(),
		Detail:   "The file is shorter than its mapping, or its disk is full.",
		Evidence: []string{"SIGBUS at a " + what(s.Incident)}, NextSteps: []string{"check df /dev/shm; a container has only 64 MiB unless it is given --shm-size"}}
}

func stackOverflow(s subject) *analysis.Finding {
	if s.Region != report.RegionStackGuard {
		return nil
	}
	finding := &analysis.Finding{ID: "stack-overflow", Title: "Stack overflow", Confidence: certain, Place: s.place(),
		Evidence:  []string{what(s.Incident) + ", just past the end of the thread's stack"},
		NextSteps: []string{"move large local arrays to the heap, or raise the stack's size (ulimit -s)"}}
	depth, times, commonest := 0, map[string]int{}, ""
	for _, frame := range s.Frames {
		name := cmp.Or(words.Shorten(frame.Function, headlineName), words.Frame(frame))
		if depth, times[name] = depth+1+frame.Skipped, times[name]+1; times[name] > times[commonest] {
			commonest = name
		}
	}
	if times[commonest] >= 10 {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s deep, with %s over and over", words.Counted(int64(depth), "frame"), commonest))
		finding.NextSteps = []string{"find why the recursion does not end"}
	}
	return finding
}
