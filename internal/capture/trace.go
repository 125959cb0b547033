package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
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
	Launch
	Settings
	Agent       string // the library's path
	SpoolParent string // "" for the temporary directory
	Progress    Progress
}

// Trace runs the program and writes its report. An error with an Exit means that the program ran, and
// the report is left for Recover.
func Trace(request Request) (outcome Outcome, err error) {
	executable, out, err := request.prepare()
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
	out.commit()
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
	r := &recording{checkpoint: checkpoint{Settings: request.Settings, Capacity: s.Capacity(), IfEmpty: whyAgentIsShed(program.Command, executable),
		Clock: ticks.Start(), Run: request.describe()}, secrets: request.secretCandidates(), announced: map[int]uint64{}}
	r.Run.Domains, r.Run.Notices = request.Domains, inject(&program.Environment, &request.Settings, request.Agent, s.Directory)
	request.configure(s.Control, r.Clock.UsesOS)
	writer, err := out.begin(r.Run, s.Directory)
	if err != nil {
		return nil, nil, err
	}
	r.attach(s, writer)
	if err := r.save(); err != nil {
		return nil, nil, fmt.Errorf("cannot write to the spool: %w; make room, or choose another place with --spool-dir", err)
	}
	request.Watch.Origin = r.Run.Start
	var process *launch.Process
	process, r.watcher, err = startWatched(&program, executable, request.Watch)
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
		r.watchNewcomers()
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
	var unwatched []string
	r.Run.Incidents, unwatched = r.watcher.Results()
	r.secrets = append(r.secrets, r.watcher.Variables()...)
	r.Run.Notices = append(r.Run.Notices, watchNotices(&r.Run, unwatched, false)...)
	if r.save() == nil { // only so that Recover would know how it ended
		r.release()
	}
	return nil
}

// watchNewcomers has the watcher attach to each process that has begun to record.
func (r *recording) watchNewcomers() {
	for _, lease := range r.spool.Leases() {
		if lease.Sealed || r.announced[lease.Slot] == lease.Serial {
			continue
		}
		if header, ready := r.spool.Header(lease); ready {
			if r.announced[lease.Slot] = lease.Serial; header.PIDIsLocal != 0 {
				r.watcher.Attach(int(header.PID))
			}
		}
	}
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
