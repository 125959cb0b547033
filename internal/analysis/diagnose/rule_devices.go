package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

var faultTitles = map[string]string{
	"cudaErrorIllegalAddress":     "A kernel went outside its memory",
	"cudaErrorMisalignedAddress":  "A kernel used an address that is not a multiple of the access's size",
	"cudaErrorAssert":             "An assertion failed in a kernel",
	"cudaErrorHardwareStackError": "A kernel overflowed or damaged its stack",
}

func (s subject) devicePlace() string {
	var parts []string
	for _, frame := range s.Frames {
		if frame.Function != "" && !strings.HasPrefix(frame.Function, "__assert") && !strings.HasPrefix(frame.Function, "__cuda_syscall") {
			parts = append(parts, words.Frame(frame))
		}
	}
	if len(parts) > 2 {
		parts = []string{parts[0], parts[len(parts)-1]}
	}
	return cmp.Or(strings.Join(parts, ", from "), s.Kernel)
}

func (s subject) coordinates() string {
	var parts []string
	for i, place := range []*[3]uint32{s.GPUThread, s.Block} {
		if place != nil {
			parts = append(parts, fmt.Sprintf("%s (%d,%d,%d)", []string{"thread", "block"}[i], place[0], place[1], place[2]))
		}
	}
	if s.Repeats > 0 {
		return strings.Join(parts, " of ") + ", and " + words.Counted(int64(s.Repeats), "more thread")
	}
	return strings.Join(parts, " of ")
}

func (s subject) nearestAllocation() string {
	target, known := s.Target.Value()
	if !known || s.Allocation == nil {
		return string(s.Target)
	}
	start, _ := s.Allocation.Address.Value()
	where := fmt.Sprintf("%s before", words.Counted(int64(start-target), "byte"))
	if target >= start {
		where = fmt.Sprintf("at offset %s of", humanize.Comma(int64(target-start)))
	}
	return fmt.Sprintf("%s is %s the allocation of %s at %s", s.Target, where, words.Counted(int64(s.Allocation.Bytes), "byte"), s.Allocation.Address)
}

func deviceFault(s subject) *analysis.Finding {
	if s.Kind != report.GPUFault {
		return nil
	}
	finding := &analysis.Finding{ID: "gpu-fault", Title: cmp.Or(faultTitles[s.Name], "A kernel failed"), Confidence: certain, Place: s.devicePlace(),
		Evidence: []string{cmp.Or(s.Message, s.Reason), s.coordinates(), s.nearestAllocation()}}
	switch {
	case s.FirstFailure != nil:
		finding.Detail = "Kernels run asynchronously, so the call that reports a fault is rarely its cause."
		finding.Evidence = append([]string{fmt.Sprintf("first reported by %s, as %s", s.FirstFailure.Name, s.FirstFailure.Error)}, s.unfinishedWork("could be")...)
		finding.NextSteps = []string{"get the kernel and its line, at full speed: gpuscope debug -- " + s.command}
	case s.Name == "cudaErrorAssert":
		if at := slices.IndexFunc(s.Stderr, func(line string) bool { return strings.Contains(line, "Assertion") }); at >= 0 {
			finding.Evidence = append(finding.Evidence, s.Stderr[at])
		}
		finding.NextSteps = []string{"check the kernel's input; in a framework, this is most often an index or a label that is out of range"}
	case s.Reason == "compute-sanitizer":
		finding.NextSteps = []string{"check that thread's index against the size of the buffer"}
	default:
		finding.NextSteps = []string{"get the exact thread, address and allocation: gpuscope debug --check -- " + s.command}
	}
	if len(s.Frames) > 0 && s.Name != "cudaErrorAssert" && !slices.ContainsFunc(s.Frames, func(frame report.StackFrame) bool { return frame.Line > 0 }) {
		finding.NextSteps = append(finding.NextSteps, "build the kernel with -lineinfo to get its line; that costs no speed")
	}
	return finding
}

func (s subject) unfinishedWork(lead string) (lines []string) {
	for _, work := range s.Unfinished {
		lines = append(lines, fmt.Sprintf("%s %s, issued %s from %s", lead, words.Shorten(work.Name, 100), words.Counted(work.Count, "time"), words.Duration(work.First)))
	}
	return lines
}

func deviceFull(s subject) *analysis.Finding {
	if s.Kind != report.GPUFull || s.FirstFailure == nil {
		return nil
	}
	finding := &analysis.Finding{ID: "gpu-out-of-memory", Title: "The GPU had too little free memory", Confidence: certain, Place: s.FirstFailure.Name,
		Evidence:  []string{fmt.Sprintf("this process held %s when it got %s", humanize.IBytes(s.LiveBytes), s.FirstFailure.Error)},
		NextSteps: []string{"free or shrink the largest; if they add up to little, check the size asked for, and nvidia-smi for other processes"}}
	for _, allocation := range s.Allocations {
		line := fmt.Sprintf("%s on %s, allocated at %s", humanize.IBytes(allocation.Bytes), allocation.Device, words.Duration(allocation.Time))
		if allocation.Pool != "" {
			line += ": probably a segment of " + allocation.Pool + "'s pool"
			finding.Detail = allocation.Pool + " divides its segments among many arrays and keeps them when those are freed, so a segment may be partly empty."
		}
		finding.Evidence = append(finding.Evidence, line)
	}
	return finding
}

func runningKernel(s subject) *analysis.Finding {
	if s.Kind != report.GPUHang {
		return nil
	}
	return &analysis.Finding{ID: "gpu-hang", Title: "A kernel had not finished", Confidence: certain, Place: s.devicePlace(),
		Evidence:  []string{s.coordinates() + " was there"},
		NextSteps: []string{"if it should be brief, look for a loop that never ends, or a wait for another kernel or rank that never comes"}}
}
