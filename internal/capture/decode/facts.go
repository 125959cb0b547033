package decode

import (
	"maps"
	"slices"

	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/report"
)

// AgentNotice is a problem that an agent met.
type AgentNotice struct{ Code, Evidence string }

func (d *Decoder) process() *report.Process {
	process := d.Images[d.header.Image]
	if process == nil {
		process = &report.Process{Host: d.host, ID: d.header.PID}
		d.Images[d.header.Image] = process
	}
	ensure(&process.Threads)
	return process
}

func (d *Decoder) noteThread() {
	if !d.NamedByAPI[[2]uint32{d.header.Image, d.header.TID}] {
		d.process().Threads[d.header.TID] = text(d.header.ThreadName[:])
	}
}

func (d *Decoder) fact(record *spool.FactRecord) {
	process, name := d.process(), d.texts[record.Head.Name]
	switch record.Head.Type {
	case spool.Process:
		process.Command, process.Parent = name, uint32(record.Value)
	case spool.ThreadName:
		process.Threads[uint32(record.Value)] = name
		d.NamedByAPI[[2]uint32{d.header.Image, uint32(record.Value)}] = true
	case spool.Device:
		ensure(&process.Devices)
		process.Devices[deviceName(&record.Head, uint32(record.Value))] = name
	case spool.Library:
		ensure(&process.Libraries)
		process.Libraries[name], process.Pool = record.Value, d.texts[record.Head.Detail]
	case spool.Notice:
		notice := AgentNotice{name, d.texts[record.Head.Detail]}
		if len(d.Notices) < maxAgentNotices && !slices.Contains(d.Notices, notice) {
			d.Notices = append(d.Notices, notice)
		}
	}
}

// Processes lists the process images that recorded something, in the order that they began to.
func (s *State) Processes() []report.Process {
	processes := make([]report.Process, 0, len(s.Images))
	for _, image := range slices.Sorted(maps.Keys(s.Images)) {
		processes = append(processes, *s.Images[image])
	}
	return processes
}
