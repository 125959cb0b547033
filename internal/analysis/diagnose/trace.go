package diagnose

// Adds what a report's events say of its incidents. The digests tell which few row groups to read.

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/report"
)

const (
	callsPerThread, mostThreads = 8, 32
	mostNames, mostAllocations  = 8, 5
	recentGroups                = 8
)

// stickyErrors are those that a kernel's fault leaves behind, by the driver's name or the runtime's.
var stickyErrors = map[string]string{
	"CUDA_ERROR_ILLEGAL_ADDRESS": "cudaErrorIllegalAddress", "CUDA_ERROR_ASSERT": "cudaErrorAssert", "CUDA_ERROR_HARDWARE_STACK_ERROR": "cudaErrorHardwareStackError",
	"CUDA_ERROR_ILLEGAL_INSTRUCTION": "cudaErrorIllegalInstruction", "CUDA_ERROR_MISALIGNED_ADDRESS": "cudaErrorMisalignedAddress",
	"CUDA_ERROR_INVALID_ADDRESS_SPACE": "cudaErrorInvalidAddressSpace", "CUDA_ERROR_INVALID_PC": "cudaErrorInvalidPc", "CUDA_ERROR_LAUNCH_FAILED": "cudaErrorLaunchFailure",
}

var stickyRuntimeErrors = slices.Collect(maps.Values(stickyErrors))

func isSticky(name string) bool {
	return stickyErrors[name] != "" || slices.Contains(stickyRuntimeErrors, name)
}

func isOutOfMemory(name string) bool {
	return name == "cudaErrorMemoryAllocation" || name == "CUDA_ERROR_OUT_OF_MEMORY"
}

type trace struct {
	*report.Reader
	digests []*report.Digest
	err     error
}

// AddReport adds a report's incidents, with those that only its events show.
func (e *Explanation) AddReport(reader *report.Reader) error {
	var digests []*report.Digest
	for group := range reader.Groups {
		digest, err := reader.Digest(group)
		if err != nil {
			return err
		}
		digest.Outlines = nil // most of its size, and of no use here
		digests = append(digests, digest)
	}
	return e.AddDigested(reader, digests)
}

// AddDigested is AddReport for a caller that has each row group's digest already.
func (e *Explanation) AddDigested(reader *report.Reader, digests []*report.Digest) error {
	t := &trace{Reader: reader, digests: digests}
	var incidents []report.Incident
	for _, pid := range t.processesWith(isSticky) {
		incidents = append(incidents, t.deviceFault(pid))
	}
	for _, pid := range t.processesWith(isOutOfMemory) {
		// Frameworks run into this on purpose, and then free their caches.
		if full := t.deviceFull(pid); reader.Run.Exit == nil || reader.Run.Exit.Code != 0 {
			incidents = append(incidents, full)
		} else {
			e.Findings = append(e.Findings, findingsOf(&full, reader.Run.Command)...)
		}
	}
	for _, incident := range reader.Run.Incidents {
		if incident.Program == "" && len(reader.Run.Command) > 0 {
			incident.Program = reader.Run.Command[0]
		}
		t.addCalls(&incident)
		incidents = append(incidents, incident)
	}
	e.Add(incidents, reader.Run.Command)
	return t.err
}

func (t *trace) processesWith(isWanted func(failure string) bool) (pids []uint32) {
	const most = 16
	for _, digest := range t.digests {
		for _, total := range digest.Totals {
			if pid := digest.Lanes[total.Lane].Process; total.Error != "" && len(pids) < most && isWanted(total.Error) && !slices.Contains(pids, pid) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// groups lists those in which a process has a total that passes a test, in the order that they were written.
func (t *trace) groups(pid uint32, test func(*report.Total) bool) (groups []int) {
	for group, digest := range t.digests {
		if slices.ContainsFunc(digest.Totals, func(total report.Total) bool { return digest.Lanes[total.Lane].Process == pid && test(&total) }) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (t *trace) each(pid uint32, groups []int, visit func(*report.Op, *report.Event)) {
	for batch, err := range t.Read(groups) {
		if err != nil {
			t.err = err
			return
		}
		for i := range batch.Events {
			if op := &batch.Ops[batch.Events[i].Op]; op.Process == pid {
				visit(op, &batch.Events[i])
			}
		}
	}
}

func callOf(op *report.Op, event *report.Event) report.CallResult {
	return report.CallResult{Name: op.Name, Kernel: op.Detail, Error: op.Error, Unfinished: op.Unfinished, Thread: op.Thread, Time: event.Start}
}

func (t *trace) failure(pid uint32, isWanted func(string) bool, wantLast bool) (found *report.CallResult) {
	groups := t.groups(pid, func(total *report.Total) bool { return total.Error != "" && isWanted(total.Error) })
	if wantLast {
		slices.Reverse(groups)
	}
	t.each(pid, groups[:min(len(groups), recentGroups)], func(op *report.Op, event *report.Event) {
		if op.Error != "" && (found == nil || event.Start > found.Time == wantLast) && isWanted(op.Error) {
			found = new(callOf(op, event))
		}
	})
	return found
}

func (t *trace) incidentAt(kind report.IncidentKind, pid uint32, call *report.CallResult) (report.Incident, report.Process) {
	var process report.Process
	for _, image := range t.Run.Processes {
		if image.ID == pid {
			process = image
		}
	}
	call = cmp.Or(call, new(report.CallResult)) // nil if its row group is damaged
	program, _, _ := strings.Cut(process.Command, " ")
	return report.Incident{Kind: kind, Name: cmp.Or(stickyErrors[call.Error], call.Error), Process: pid, Thread: call.Thread, Time: call.Time,
		Program: strings.TrimPrefix(path.Clean(program), "."), FirstFailure: call}, process
}

func (t *trace) deviceFault(pid uint32) report.Incident {
	incident, _ := t.incidentAt(report.GPUFault, pid, t.failure(pid, isSticky, false))
	incident.LastCalls = t.lastCalls(pid, incident.Time)
	since := int64(math.MinInt64)
	t.each(pid, t.recent(pid, incident.Time), func(op *report.Op, event *report.Event) {
		if (op.Name == "cudaDeviceSynchronize" || op.Name == "cuCtxSynchronize") && op.Error == "" && event.End() < incident.Time && !op.Unfinished {
			since = max(since, event.Start)
		}
	})
	incident.Unfinished = t.untimed(pid, since, incident.Time, func(kind report.Kind) bool { return kind == report.Kernel })
	return incident
}

func (t *trace) deviceFull(pid uint32) report.Incident {
	incident, process := t.incidentAt(report.GPUFull, pid, t.failure(pid, isOutOfMemory, true))
	latest := map[uint64]report.Allocation{} // a free has no bytes
	t.each(pid, t.groups(pid, func(total *report.Total) bool { return total.Kind == report.Alloc || total.Kind == report.Free }), func(op *report.Op, event *report.Event) {
		if known, ok := latest[event.Address]; op.Kind != report.Alloc && op.Kind != report.Free || op.Device == "" || event.Start > incident.Time || ok && known.Time > event.Start {
			return
		}
		latest[event.Address] = report.Allocation{Address: report.HexOf(event.Address), Bytes: map[report.Kind]uint64{report.Alloc: event.Bytes}[op.Kind],
			Device: op.Device, Time: event.Start, Pool: process.Pool}
	})
	live := slices.DeleteFunc(slices.Collect(maps.Values(latest)), func(a report.Allocation) bool { return a.Bytes == 0 })
	slices.SortFunc(live, func(a, b report.Allocation) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Time, b.Time))
	})
	for _, allocation := range live {
		incident.LiveBytes += allocation.Bytes
	}
	incident.Allocations = live[:min(len(live), mostAllocations)]
	return incident
}

func (t *trace) addCalls(incident *report.Incident) {
	until := int64(math.MaxInt64)
	if incident.Kind == report.Hang {
		until = incident.Time
		incident.Unfinished = t.untimed(incident.Process, math.MinInt64, until, report.Kind.IsDeviceWork)
	}
	incident.LastCalls = t.lastCalls(incident.Process, until)
	if first := t.failure(incident.Process, func(string) bool { return true }, false); first != nil && first.Time <= until {
		incident.FirstFailure = first
	}
}

// recent lists the groups with a process's last calls before a time. A quiet thread's are written at the end.
func (t *trace) recent(pid uint32, until int64) []int {
	groups := slices.DeleteFunc(t.groups(pid, func(total *report.Total) bool { return total.Kind == report.Call }), func(group int) bool { return t.Groups[group].Earliest > until })
	return groups[max(len(groups)-recentGroups, 0):]
}

func (t *trace) lastCalls(pid uint32, until int64) (threads []report.ThreadCalls) {
	byThread := map[uint32][]report.CallResult{}
	trim := func(calls []report.CallResult) []report.CallResult {
		slices.SortStableFunc(calls, func(a, b report.CallResult) int { return cmp.Compare(a.Time, b.Time) })
		return slices.Delete(calls, 0, max(len(calls)-callsPerThread, 0))
	}
	t.each(pid, t.recent(pid, until), func(op *report.Op, event *report.Event) {
		if op.Kind != report.Call || event.Start > until {
			return
		}
		call := callOf(op, event)
		call.Unfinished = call.Unfinished || call.Error == "" && event.End() > until
		if byThread[op.Thread] = append(byThread[op.Thread], call); len(byThread[op.Thread]) > 64*callsPerThread {
			byThread[op.Thread] = trim(byThread[op.Thread])
		}
	})
	for thread, calls := range byThread {
		threads = append(threads, report.ThreadCalls{Thread: thread, Calls: trim(calls)})
	}
	slices.SortFunc(threads, func(a, b report.ThreadCalls) int {
		return cmp.Compare(b.Calls[len(b.Calls)-1].Time, a.Calls[len(a.Calls)-1].Time)
	})
	return threads[:min(len(threads), mostThreads)]
}

// untimed sums the work that was issued between two times and has no end, earliest first.
func (t *trace) untimed(pid uint32, since, until int64, isWanted func(report.Kind) bool) []report.Launches {
	byName := map[string]report.Launches{}
	t.each(pid, t.groups(pid, func(total *report.Total) bool { return isWanted(total.Kind) && total.Timed < total.Count }), func(op *report.Op, event *report.Event) {
		if isWanted(op.Kind) && event.Duration == report.Unknown && event.Start >= since && event.Start <= until {
			known := cmp.Or(byName[op.Name], report.Launches{Name: op.Name, First: event.Start})
			byName[op.Name] = report.Launches{Name: op.Name, Count: known.Count + 1, First: min(known.First, event.Start)}
		}
	})
	work := slices.SortedFunc(maps.Values(byName), func(a, b report.Launches) int { return cmp.Compare(a.First, b.First) })
	if len(work) > mostNames {
		rest := report.Launches{Name: report.OtherNames, First: work[mostNames].First}
		for _, launches := range work[mostNames:] {
			rest.Count += launches.Count
		}
		work = append(work[:mostNames], rest)
	}
	return work
}
