package capture

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gpuscope/gpuscope/internal/capture/decode"
	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

const installCUPTI = "Install the CUPTI that matches the program's CUDA version (the toolkit's cuda-cupti package, " +
	"or pip's nvidia-cuda-cupti), or name one with --cupti."

// agentWords puts the agent's codes into words. The evidence takes the place of {}.
var agentWords = map[string]report.Notice{
	"cupti-missing":  {Message: "CUDA was not traced: no libcupti was found.", Fix: installCUPTI},
	"cupti-unusable": {Message: "CUDA was not traced: cannot use {}.", Fix: installCUPTI},
	"cupti-version":  {Message: "CUDA was not traced: wrong CUPTI version in {}.", Fix: installCUPTI},
	"cupti-refused": {Message: "CUDA was not traced: CUPTI would not start, in {}.",
		Fix: "CUPTI must be no newer than the driver and no older than the GPU. " + installCUPTI},
	"cupti-taken": {Message: "CUDA was not traced: the program or another tool was already using CUPTI ({}).",
		Fix: "Turn the other profiler off; CUPTI serves one at a time."},
	"cupti-partial": {Message: "CUPTI refused to report some copies or allocations.", Fix: installCUPTI},
	"cupti-no-thread": {Message: "The agent could not start its thread, so CUDA times were saved only when buffers filled, and at exit.",
		Fix: "Raise the limit on processes (ulimit -u)."},
	"opencl-second-loader": {Message: "Calls through a second OpenCL loader, {}, were not traced.",
		Fix: "Have the program load one libOpenCL."},
}

func agentNotices(met []decode.AgentNotice) []report.Notice {
	var notices []report.Notice
	for _, problem := range met {
		if notice, known := agentWords[problem.Code]; known {
			notice.ID, notice.Message = problem.Code, strings.Replace(notice.Message, "{}", problem.Evidence, 1)
			notices = append(notices, notice)
		}
	}
	return notices
}

// noticeList collects the notices whose condition holds.
type noticeList []report.Notice

func (l *noticeList) add(applies bool, id, fix, format string, values ...any) {
	if applies {
		*l = append(*l, report.Notice{ID: id, Message: fmt.Sprintf(format, values...), Fix: fix})
	}
}

func (r *recording) lossNotices(lost [spool.LossCount]int64) noticeList {
	var list noticeList
	const roomier = "Make room, or choose another disk with --spool-dir."
	list.add(r.WriteFailure != "", "recording-stopped", "Make room, or choose another disk with -o.",
		"The recording stopped early, as the report could not be written (%s). %d records were dropped after that.",
		r.WriteFailure, lost[spool.LossSpoolFull])
	list.add(r.WriteFailure == "" && lost[spool.LossSpoolFull] > 0, "spool-full",
		"Raise --spool-limit, or choose a disk with more free space with --spool-dir.",
		"%d records were dropped: the spool was full, at %d MiB.", lost[spool.LossSpoolFull], r.Capacity*spool.ChunkBytes>>20)
	list.add(lost[spool.LossDisk] > 0, "disk-full", roomier,
		"%d records were dropped: the program could not extend the spool. Its disk was full, or the program hit a limit on files or memory.",
		lost[spool.LossDisk])
	list.add(lost[spool.LossDriver] > 0, "driver-dropped", "Trace less at once, with --duration or --capture-range.",
		"CUPTI dropped %d records.", lost[spool.LossDriver])
	list.add(r.State.Unaccounted() > 0, "work-unaccounted", "Their calls are in the report. Check that CUPTI is new enough for the GPU.",
		"%d launches never got times, and were too many to keep waiting for.", r.State.Unaccounted())
	list.add(r.State.DamagedChunks > 0, "spool-damaged", "The program may be writing through a stray pointer.",
		"%d chunks of the spool were overwritten, and an unknown number of events with them.", r.State.DamagedChunks)
	list.add(r.State.Untimed > 0, "untimed-work",
		"This happens when a program ends without waiting for its work, dies just after a CUDA launch, has a kernel fault, "+
			"or uses CUPTI itself. If no kernel has times, CUPTI may be older than the GPU.",
		"%d kernels or transfers were issued but have no device times.", r.State.Untimed)
	return list
}

func (r *recording) endingNotices(end ending) noticeList {
	var list noticeList
	pids := strings.Trim(fmt.Sprint(end.survivors[:min(len(end.survivors), 8)]), "[]")
	list.add(!end.recovered && len(end.survivors) > 0, "children-live-on", "Have the first process wait for them.",
		"The trace ended with the first process, but children of it live on (pid %s).", pids)
	list.add(end.recovered && len(end.survivors) > 0, "still-running", "When it has ended, add the rest with: "+RecoverCommand(end.path),
		"The program is still running (pid %s), so this is the report so far.", pids)
	list.add(r.Run.Exit == nil, "recovered", "",
		"gpuscope was stopped during the run, so the program's exit status is not known.")
	return list
}

// choiceNotices record what the settings left out.
func (r *recording) choiceNotices(processes []report.Process) noticeList {
	var list noticeList
	settings := &r.Settings
	usedCUPTI := slices.ContainsFunc(processes, func(p report.Process) bool { return len(p.Libraries) > 0 })
	list.add(usedCUPTI && !settings.AllCalls, "query-calls-omitted", "--all-calls records them, at some cost in speed.",
		"CUDA's query calls, such as cudaGetDevice, were left out.")
	list.add(settings.Delay > 0, "delay", "", "Recording began %v after the start (--delay).", settings.Delay)
	list.add(settings.Duration > 0, "duration", "", "Recording lasted at most %v (--duration).", settings.Duration)
	list.add(settings.CaptureRange != "", "capture-range", "", "Only what happened inside %s was recorded (--capture-range).", settings.CaptureRange)
	list.add(r.Cutoff > 0, "keep-last", "", "Events that ended in the first %v were discarded (--keep-last).",
		time.Duration(r.Cutoff).Round(time.Millisecond))
	for i := range list {
		list[i].Expected = true
	}
	kept := time.Duration(max(r.Run.Duration, r.State.Latest) - r.Cutoff)
	list.add(r.Cutoff > 0 && kept < settings.KeepLast*9/10, "keep-last-short", "Raise --spool-limit.",
		"The spool had room for only the last %v.", kept.Round(time.Millisecond))
	return list
}

func (r *recording) whyEmpty() report.Notice {
	var list noticeList
	settings := &r.Settings
	list.add(len(r.State.Notices) > 0, "empty", "", "The trace is empty, for the reason above.")
	list.add(settings.CaptureRange != "" && atomic.LoadUint64(&r.spool.Control.Captures) == 0, "empty",
		"Check the name against the ranges of a trace without --capture-range.",
		"The trace is empty: the program never entered the capture range %s.", settings.CaptureRange)
	list.add(r.Run.Exit != nil && r.Run.Duration < settings.Delay.Nanoseconds(), "empty", "Shorten --delay.",
		"The trace is empty: the program ended after %v, before --delay was over.", time.Duration(r.Run.Duration).Round(time.Millisecond))
	if r.IfEmpty != nil {
		list = append(list, *r.IfEmpty)
	}
	list.add(settings.Delay > 0 || settings.Duration > 0 || r.Cutoff > 0, "empty", "Widen --delay, --duration or --keep-last.",
		"The trace is empty: the program made no traced call in the time that was kept.")
	list.add(true, "empty", "If it should have, check that it gets as far as using the GPU, and that it does not start its work "+
		"through sudo, env -i, ssh or a container; run gpuscope inside those.",
		"The trace is empty: the program made no call to %s.", strings.Join(settings.Domains, ", "))
	return list[0]
}

// RecoverCommand is the command that finishes the report at the path.
func RecoverCommand(path string) string { return "gpuscope recover " + words.Path(path) }
