package capture

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/capture/watch"
	"github.com/gpuscope/gpuscope/report"
)

// DebugRequest describes one run for evidence of a crash.
type DebugRequest struct {
	Launch
	// Check runs the program under compute-sanitizer.
	Check bool
	// GPUDump is a new file in which to keep the first GPU core dump, or "".
	GPUDump string
}

// Debug runs the program with no agent, and writes a report that has incidents and no events.
func Debug(request DebugRequest) (outcome Outcome, err error) {
	executable, out, err := request.prepare()
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	work, err := os.MkdirTemp("", "gpuscope-debug-")
	if err != nil {
		return outcome, errors.Join(fmt.Errorf("%w; set TMPDIR to a writable directory", err), out.discard())
	}
	defer os.RemoveAll(work)

	run, program, options := request.describe(), request.Program, request.Watch
	gpu := gpuEvidence{directory: work, keep: request.GPUDump}
	if options.FollowAll, options.Origin = true, run.Start; request.Check {
		options.NoPtrace = true
		executable, err = gpu.underSanitizer(&program, executable)
	} else {
		options.BeforeKill = gpu.enableDumps(&program.Environment, options.Timeout > 0)
	}
	var writer *report.Writer
	if err == nil {
		writer, err = out.begin(run, work)
	}
	if err != nil {
		return outcome, errors.Join(err, out.discard())
	}
	stderr := tapStderr(&program)
	process, watcher, err := startWatched(&program, executable, options)
	if stderr.started(); err != nil {
		return outcome, errors.Join(err, out.discard())
	}
	out.commit()
	exit, err := process.Wait()
	if err != nil {
		return outcome, fmt.Errorf("lost track of the program: %w", err)
	}
	run.Exit, run.Duration = &exit, time.Since(run.Start).Nanoseconds()

	lastLines := stderr.finish()
	incidents, unwatched := watcher.Results()
	run.Incidents = gpu.addTo(incidents)
	for i := range run.Incidents {
		run.Incidents[i].Stderr = slices.Clone(lastLines)
	}
	if run.Notices = gpu.notices; !request.Check {
		run.Notices = append(run.Notices, watchNotices(&run, unwatched, true)...)
	}
	hideSecrets(&run, append(request.secretCandidates(), watcher.Variables()...))
	return Outcome{out.path, run.Exit}, writer.Finish(run)
}

// Inspect writes a report with the stacks of a process that is already running.
func Inspect(pid int, request Launch) (outcome Outcome, err error) {
	request.Program.Command = launch.CommandOf(pid)
	out, err := createOutput(request.Output, fmt.Sprint("pid-", pid), request.Replace)
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	request.Program.Environment = launch.EnvironmentOf(pid)
	run := request.describe()
	var writer *report.Writer
	if run.Incidents, err = watch.Inspect(pid, request.Watch.Symbols); err == nil {
		writer, err = out.begin(run, "")
	}
	if err != nil {
		return outcome, errors.Join(err, out.discard())
	}
	out.commit()
	return Outcome{Report: out.path}, writer.Finish(run)
}
