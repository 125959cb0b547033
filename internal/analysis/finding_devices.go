package analysis

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gpuscope/gpuscope/internal/words"
)

// Below this, a run is too short for its shares to matter.
const worthTuning = int64(50 * time.Millisecond)

func idleDevice(stats *Stats) Finding {
	finding := Finding{ID: "idle-device", Title: "The GPU mostly waits for the CPU", Confidence: "likely",
		Detail: "Faster kernels would gain little. Start-up work between the first kernel and the last counts as idle too.",
		NextSteps: []string{"Zoom into a gap on the timeline to see what the threads were doing.",
			"If they are launching short kernels, use larger batches, fuse kernels or capture them in a graph."}}
	for _, device := range stats.Devices {
		if device.Span >= worthTuning && device.Busy < device.Span/2 {
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s of process %d was busy for %s of %s",
				device.Device, device.Process, words.Duration(device.Busy), words.Duration(device.Span)))
		}
	}
	return finding
}

func pageableCopies(stats *Stats) Finding {
	finding := Finding{ID: "pageable-copies", Title: "Copies of pageable memory take much of the GPU's time", Confidence: "likely",
		Detail:    "The driver stages them through a buffer of its own, which is slower and blocks the calling thread.",
		NextSteps: []string{"Allocate the host side with cudaMallocHost, or in PyTorch with pin_memory=True."}}
	var busy int64
	for _, device := range stats.Devices {
		busy += device.Busy
	}
	for _, transfer := range stats.Transfers {
		if busy >= worthTuning && transfer.Total > busy/10 && transfer.PageableBytes > transfer.Bytes/2 {
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s: %s pageable, in copies that took %s",
				transfer.Name, humanize.IBytes(transfer.PageableBytes), words.Duration(transfer.Total)))
		}
	}
	return finding
}
