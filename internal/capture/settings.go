// Package capture supervises a traced program, and turns what its agents record into a report.
//
// While the program runs, sealed chunks are decoded into a batch; the batch is written as a row group;
// a checkpoint is saved; and only then are the chunks' slots freed. So at any moment the report, the
// checkpoint and the spool between them hold each event exactly once, and Recover can take over.
package capture

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpuscope/gpuscope/internal/capture/spool"
)

// Bounds of Settings.SpoolLimit.
const (
	MinSpoolLimit = 16 * spool.ChunkBytes
	MaxSpoolLimit = spool.MaxSlots * spool.ChunkBytes
)

// ProfilerRange is the Settings.CaptureRange that means cudaProfilerStart to cudaProfilerStop.
const ProfilerRange = "cudaProfilerApi"

// Domains lists the APIs that can be traced.
func Domains() []string { return slices.Clone(spool.DomainNames[spool.DomainNone+1:]) }

// Settings choose what is recorded.
type Settings struct {
	Domains  []string
	AllCalls bool
	CUPTI    string // the library to use, or "" to search

	Delay        time.Duration
	Duration     time.Duration // 0 for no limit
	CaptureRange string        // an NVTX range's name, ProfilerRange, or ""
	KeepLast     time.Duration // 0 to keep everything

	SpoolLimit int64
}

func (s *Settings) traces(domain int) bool {
	return slices.Contains(s.Domains, spool.DomainNames[domain])
}

// Validate returns the first reason why the settings cannot work.
func (s *Settings) Validate() error {
	var control *spool.Control
	for _, domain := range s.Domains {
		if !slices.Contains(Domains(), domain) {
			return fmt.Errorf("%q is not a domain that can be traced; choose from %s", domain, strings.Join(Domains(), ", "))
		}
	}
	switch {
	case len(s.Domains) == 0:
		return fmt.Errorf("-t names no domain; choose from %s", strings.Join(Domains(), ", "))
	case min(s.Delay, s.Duration, s.KeepLast) < 0:
		return fmt.Errorf("--delay, --duration and --keep-last cannot be negative")
	case s.CaptureRange == ProfilerRange && !s.traces(spool.DomainCUDA):
		return fmt.Errorf("--capture-range %s needs the cuda domain; add it to -t", ProfilerRange)
	case s.CaptureRange != "" && s.CaptureRange != ProfilerRange && !s.traces(spool.DomainNVTX):
		return fmt.Errorf("--capture-range needs the nvtx domain to see the range; add it to -t")
	case len(s.CaptureRange) >= len(control.CaptureRange):
		return fmt.Errorf("--capture-range takes a name of at most %d bytes", len(control.CaptureRange)-1)
	case len(s.CUPTI) >= len(control.CUPTIPath):
		return fmt.Errorf("--cupti takes a path of at most %d bytes", len(control.CUPTIPath)-1)
	case s.SpoolLimit < MinSpoolLimit || s.SpoolLimit > MaxSpoolLimit:
		return fmt.Errorf("--spool-limit must be from %d MiB to %d GiB", MinSpoolLimit>>20, MaxSpoolLimit>>30)
	}
	return nil
}

// configure tells the agents, before any runs.
func (s *Settings) configure(control *spool.Control, osClock bool) {
	for domain := range spool.DomainNames {
		if s.traces(domain) {
			control.Domains |= 1 << domain
		}
	}
	if s.AllCalls {
		control.Options |= spool.OptionAllCalls
	}
	if osClock {
		control.Options |= spool.OptionOSClock
	}
	if s.Delay > 0 {
		control.Paused |= spool.PauseTime
	}
	switch s.CaptureRange {
	case "":
	case ProfilerRange:
		control.Options |= spool.OptionCaptureProfiler
		control.Paused |= spool.PauseRange
	default:
		control.Options |= spool.OptionCaptureNVTX
		control.Paused |= spool.PauseRange
		copy(control.CaptureRange[:], s.CaptureRange)
	}
	copy(control.CUPTIPath[:], s.CUPTI)
}
