package capture

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/report"
)

// ErrInterrupted means that the user stopped gpuscope before the report was finished.
var ErrInterrupted = errors.New("stopped before the report was finished")

// Progress is told how many of the remaining chunks have been taken in.
type Progress func(done, total int)

// ending is how a recording comes to be finished.
type ending struct {
	path      string
	recovered bool
	survivors []int
	progress  Progress
	stop      <-chan struct{}
}

// finish takes in every chunk that is left, completes the report, and removes the spool unless it still
// has something to give.
func (r *recording) finish(end ending) error {
	r.spool.Doomed = !end.recovered || len(end.survivors) == 0
	leases := r.waiting()
	// Unsealed chunks come last, and no checkpoint covers them: their threads may yet add to them.
	slices.SortStableFunc(leases, func(a, b spool.Lease) int { return btoi(b.Sealed) - btoi(a.Sealed) })
	r.Clock.Calibrate()
	if r.Settings.KeepLast > 0 {
		r.Cutoff = max(r.Cutoff, r.lastActivity(leases)-r.Settings.KeepLast.Nanoseconds())
		r.decoder.Cutoff = r.Cutoff
	}

	var unwritten int64
	var failure error
	write := func(step func() error) {
		if failure == nil {
			failure = step()
		}
		if failure != nil {
			unwritten += int64(len(r.State.Batch.Events))
			r.decoder.NextBatch()
		}
	}
	for i, lease := range leases {
		if isClosed(end.stop) {
			_ = r.settle() // Recover will meet the same trouble
			return fmt.Errorf("%w; nothing is lost, and this completes it: %s", ErrInterrupted, RecoverCommand(end.path))
		}
		end.progress(i, len(leases))
		r.decode(lease)
		if lease.Sealed {
			write(r.commitIfDue)
		} else if len(r.State.Batch.Events) >= groupEvents {
			write(r.writeBatch)
		}
	}
	r.decoder.Finish()
	write(r.writeBatch)
	end.progress(len(leases), len(leases))

	run := r.describe(end)
	if failure != nil {
		run.Lost += unwritten
		run.Notices = append(run.Notices, report.Notice{ID: "report-incomplete",
			Message: fmt.Sprintf("%d events did not fit in the report (%v). They are safe in %s.", unwritten, failure, r.spool.Directory),
			Fix:     "Make room, then run: " + RecoverCommand(end.path)})
	}
	if err := r.writer.Finish(run); err != nil {
		return fmt.Errorf("cannot finish the report: %w; make room, then run: %s", err, RecoverCommand(end.path))
	}
	if failure != nil || end.recovered && len(end.survivors) > 0 {
		return nil
	}
	return r.spool.Remove()
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// lastActivity is when the program ended, or if nobody saw that, the last time that it took a chunk.
func (r *recording) lastActivity(leases []spool.Lease) int64 {
	last := r.Run.Duration
	if r.Run.Exit == nil {
		for _, lease := range leases {
			if header, ready := r.spool.Header(lease); ready {
				last = max(last, r.Clock.Nanoseconds(header.Ticks))
			}
		}
	} else if r.Settings.Duration > 0 {
		last = min(last, (r.Settings.Delay + r.Settings.Duration).Nanoseconds())
	}
	return last
}

// describe completes the run's facts.
func (r *recording) describe(end ending) report.Run {
	run := r.Run
	run.Processes, run.Incidents = r.State.Processes(), append([]report.Incident{}, run.Incidents...)
	if run.Exit == nil {
		run.Duration = r.State.Latest
	}
	lost := r.spool.Lost()
	if r.Lost != nil {
		lost = *r.Lost
	}
	run.Lost = lost[spool.LossSpoolFull] + lost[spool.LossDisk] + lost[spool.LossDriver] + r.State.Unaccounted()
	run.Notices = slices.Concat([]report.Notice{}, run.Notices, agentNotices(r.State.Notices), r.lossNotices(lost), r.endingNotices(end))
	if r.writer.Count() == 0 && run.Lost == 0 {
		empty := r.whyEmpty()
		empty.Expected = len(run.Incidents) > 0 // that says more
		run.Notices = append(run.Notices, empty)
	}
	run.Notices = append(run.Notices, r.choiceNotices(run.Processes)...)
	hideSecrets(&run, slices.Concat(r.secrets, os.Environ()))
	return run
}
