package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/internal/capture/ticks"
	"github.com/gpuscope/gpuscope/report"
)

// drainPeriod is short enough that the fastest program stays within the spool's warm slots.
const drainPeriod = 10 * time.Millisecond

// Request describes one traced run.
type Request struct {
	Settings
	Program launch.Program
	Agent   string // the library's path

	Output      string // "" for a new name in the current directory
	Replace     bool
	SpoolParent string // "" for the temporary directory
	Progress    Progress
}

// Outcome is how a traced run ended.
type Outcome struct {
	Report string
	Exit   *report.Exit // nil if the program never ran
}

// Trace runs the program and writes its report. An error with an Exit means that the program ran, and
// the report is left for Recover.
func Trace(request Request) (outcome Outcome, err error) {
	executable, err := request.Program.Find()
	if err != nil {
		return outcome, err
	}
	out, err := createOutput(request.Output, request.Program.Command[0], request.Replace)
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	parent := cmp.Or(request.SpoolParent, os.TempDir())
	s, err := spool.Create(parent, request.SpoolLimit)
	if err != nil {
		return outcome, errors.Join(fmt.Errorf("cannot create the spool in %s: %w; choose a writable directory with --spool-dir", parent, cause(err)), out.discard())
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	r, process, err := begin(&request, executable, s, out)
	if err != nil {
		return outcome, errors.Join(err, s.Remove(), out.discard())
	}
	if out.commit() != nil {
		out.path = out.Name() // the program is running, so the report stays where it is
	}
	if err := r.supervise(process); err != nil {
		return outcome, fmt.Errorf("lost track of the program: %w; finish the report with: %s", err, RecoverCommand(out.path))
	}
	end := ending{path: out.path, survivors: survivors(s), progress: request.Progress, stop: process.Interrupted()}
	return Outcome{out.path, r.Run.Exit}, r.finish(end)
}

func survivors(s *spool.Spool) []int {
	return launch.Inheritors(spool.EnvironmentVariable + "=" + s.Directory)
}

// begin writes all that Recover would need, and then starts the program.
func begin(request *Request, executable string, s *spool.Spool, out *output) (*recording, *launch.Process, error) {
	program := request.Program
	host, _ := os.Hostname() // a report is of use without it
	r := &recording{checkpoint: checkpoint{
		Settings: request.Settings, Capacity: s.Capacity(), IfEmpty: whyAgentIsShed(program.Command, executable),
		Clock: ticks.Start(),
		Run: report.Run{
			Start: time.Now(), Command: program.Command, Directory: program.Directory, Domains: request.Domains,
			Host:    report.Host{Name: host, OS: runtime.GOOS, Arch: runtime.GOARCH},
			Notices: inject(&program.Environment, &request.Settings, request.Agent, s.Directory),
		},
	}}
	request.configure(s.Control, r.Clock.UsesOS)
	writer, err := report.NewWriter(out, r.Run, s.Directory)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot write the report %s: %w; make room, or choose another place with -o", out.path, cause(err))
	}
	r.attach(s, writer)
	if err := r.save(); err != nil {
		return nil, nil, fmt.Errorf("cannot write to the spool: %w; make room, or choose another place with --spool-dir", err)
	}
	process, err := program.Start(executable)
	return r, process, err
}

// supervise drains the spool until the program has ended.
func (r *recording) supervise(process *launch.Process) error {
	var exit report.Exit
	var waitErr error
	var endTick uint64
	ended, windowDone := make(chan struct{}), make(chan struct{})
	go func(clock ticks.Clock) {
		defer close(ended)
		exit, waitErr = process.Wait()
		endTick = clock.Now()
	}(r.Clock)
	go func() {
		defer close(windowDone)
		runWindow(r.spool.Control, r.Settings, ended)
	}()

	for sleep(drainPeriod, ended) {
		r.drain(ended)
	}
	<-windowDone
	if waitErr != nil {
		return waitErr
	}
	r.Lost = new(r.spool.Lost())
	r.spool.Shut()
	r.Clock.Calibrate()
	r.Run.Exit, r.Run.Duration = &exit, r.Clock.Nanoseconds(endTick)
	if r.save() == nil { // only so that Recover would know the exit status
		r.release()
	}
	return nil
}

// runWindow resumes the recording after --delay, and pauses it after --duration.
func runWindow(control *spool.Control, settings Settings, ended <-chan struct{}) {
	if settings.Delay > 0 && sleep(settings.Delay, ended) {
		atomic.AndUint32(&control.Paused, ^uint32(spool.PauseTime))
	}
	if settings.Duration > 0 && sleep(settings.Duration, ended) {
		atomic.OrUint32(&control.Paused, spool.PauseTime)
	}
}

// sleep reports whether the whole time passed before the channel was closed.
func sleep(duration time.Duration, interrupt <-chan struct{}) bool {
	select {
	case <-time.After(duration):
		return true
	case <-interrupt:
		return false
	}
}
