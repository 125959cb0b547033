package capture

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpuscope/gpuscope/internal/capture/decode"
	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/internal/capture/ticks"
	"github.com/gpuscope/gpuscope/internal/capture/watch"
	"github.com/gpuscope/gpuscope/report"
)

const (
	// groupEvents is the size of row group aimed at.
	groupEvents = 1 << 17
	// A batch smaller than this rides in the checkpoint, so that many short threads do not each make a
	// tiny row group.
	smallBatch = 1 << 13
	// heldChunks is the most decoded chunks that wait for a checkpoint. It keeps agents in the warm slots.
	heldChunks = spool.WarmSlots / 2
	reapPeriod = time.Second
)

// checkpoint is what another supervisor needs in order to take over.
type checkpoint struct {
	Settings Settings
	Run      report.Run
	Clock    ticks.Clock
	// Capacity is the spool's, before any Shut.
	Capacity int
	// IfEmpty explains an empty report, where the command itself gives a reason.
	IfEmpty *report.Notice

	Groups int // the row groups that count
	State  decode.State
	// Decoded lists chunks that State and the row groups account for, and that may not be free yet.
	Decoded []spool.Lease
	// Cutoff is the time before which --keep-last has discarded events.
	Cutoff int64
	// Lost is the agents' count when the program ended; children that live on add to the spool's.
	Lost *[spool.LossCount]int64
	// WriteFailure is why the report could not grow, which stopped the recording.
	WriteFailure string
}

// recording moves events from a spool to a report.
type recording struct {
	checkpoint
	spool   *spool.Spool
	writer  *report.Writer
	decoder *decode.Decoder
	reaped  time.Time
	// decoded marks the serials in Decoded.
	decoded map[uint64]bool
	// inFlight is the commit that another core is making, if any, and spare the last one's batch.
	inFlight *commit
	spare    report.Batch

	// The rest are empty in a recovery.
	watcher   *watch.Watcher
	announced map[int]uint64 // by slot, the last serial whose process the watcher was told of
	secrets   []string
}

func (r *recording) attach(s *spool.Spool, writer *report.Writer) {
	r.spool, r.writer, r.decoded = s, writer, map[uint64]bool{}
	r.makeRoom()
	r.decoder = decode.New(&r.State, &r.Clock, r.Run.Host.Name)
}

// waiting lists the chunks that are not decoded yet, oldest first.
func (r *recording) waiting() []spool.Lease {
	return slices.DeleteFunc(r.spool.Leases(), func(lease spool.Lease) bool { return r.decoded[lease.Serial] })
}

func (r *recording) now() int64 {
	r.Clock.Calibrate()
	return r.Clock.Nanoseconds(r.Clock.Now())
}

// drain takes in sealed chunks while the program runs. It returns early once stop is closed.
func (r *recording) drain(stop <-chan struct{}) {
	leases := r.waiting()
	if time.Since(r.reaped) > reapPeriod || len(leases) > r.Capacity/2 {
		r.sealOrphans(leases)
	}
	var failure error
	for i, lease := range leases {
		if r.WriteFailure != "" || failure != nil || isClosed(stop) {
			break
		}
		if !lease.Sealed || r.Settings.KeepLast > 0 && !r.expire(lease, len(leases)-i) {
			continue
		}
		r.decode(lease)
		failure = r.commitIfDue()
	}
	if failure = cmp.Or(failure, r.settle()); failure != nil {
		r.WriteFailure = failure.Error()
		r.spool.Shut()
	}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// sealOrphans seals the chunks of processes that have ended, so that their slots come back.
func (r *recording) sealOrphans(leases []spool.Lease) {
	r.reaped = time.Now()
	for _, lease := range leases {
		if lease.Sealed {
			continue
		}
		if header, ready := r.spool.Header(lease); ready && header.PIDIsLocal != 0 && !launch.IsAlive(header.PID) {
			r.spool.Seal(lease, r.Clock.Now())
		}
	}
}

// expire reports whether the flight recorder is done with a chunk: it is too old, or the spool is
// filling up. Such a chunk is still decoded, for the names and open ranges in it.
func (r *recording) expire(lease spool.Lease, inUse int) bool {
	header, _ := r.spool.Header(lease)
	oldest := r.now() - r.Settings.KeepLast.Nanoseconds()
	sealed := min(r.Clock.Nanoseconds(header.Ticks), r.now())
	if sealed >= oldest && inUse < r.Capacity/2 {
		return false
	}
	r.Cutoff = max(r.Cutoff, sealed+1)
	r.decoder.Cutoff = r.Cutoff
	return true
}

func (r *recording) decode(lease spool.Lease) {
	r.Clock.Calibrate()
	if header, ready := r.spool.Header(lease); ready {
		if records, err := r.spool.Records(lease, &header); err == nil {
			r.decoder.Chunk(&header, records)
		} else {
			r.State.DamagedChunks++
		}
	} else if lease.Sealed {
		r.State.DamagedChunks++
	}
	r.Decoded, r.decoded[lease.Serial] = append(r.Decoded, lease), true
}
