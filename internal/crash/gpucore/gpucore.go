// Package gpucore reads the core dumps that NVIDIA's driver writes of a GPU.
package gpucore

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"slices"

	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

// Places of fields in the tables' entries.
const (
	deviceNumber                       = 24
	gridID, gridKernel                 = 0, 24
	processorException, processorHasPC = 8, 12
	processorPC                        = 16
	blockGrid, blockIndex              = 0, 8
	warpPC, warpHasPC                  = 0, 24
	lanePC, laneThread, laneException  = 0, 20, 32
	backtraceAddress                   = 8
)

const (
	assertion        = 12
	unknownException = 0xffffffff
)

// exceptions gives the debugger's name for each, and the error that CUDA's calls return after it.
var exceptions = map[uint32][2]string{
	4:         {"warp illegal instruction", "cudaErrorIllegalInstruction"},
	5:         {"warp out-of-range address", "cudaErrorIllegalAddress"},
	6:         {"warp misaligned address", "cudaErrorMisalignedAddress"},
	7:         {"warp invalid address space", "cudaErrorInvalidAddressSpace"},
	8:         {"warp invalid PC", "cudaErrorInvalidPc"},
	9:         {"warp hardware stack overflow", "cudaErrorHardwareStackError"},
	10:        {"device illegal address", "cudaErrorIllegalAddress"},
	assertion: {"warp assert", "cudaErrorAssert"},
	14:        {"warp illegal address", "cudaErrorIllegalAddress"},
	17:        {"cluster out-of-range address", "cudaErrorIllegalAddress"},
	18:        {"cluster target block not present", "cudaErrorLaunchFailure"},
	19:        {"warp stack canary", "cudaErrorHardwareStackError"},
	30:        {"warp MMU fault", "cudaErrorIllegalAddress"},
	35:        {"warp user stack overflow", "cudaErrorHardwareStackError"},
}

// Is reports whether a file's start is that of a GPU core dump.
func Is(start []byte) bool {
	const cuda = 190 // EM_CUDA
	return len(start) >= headerBytes && bytes.HasPrefix(start, []byte(elf.ELFMAG)) && word(start, 16) == cuda<<16|uint32(elf.ET_CORE)
}

// Read returns the fault. If there is none, it returns the kernels that were running.
func Read(content []byte) (incidents []report.Incident, err error) {
	err = symbols.Contain(func() error {
		d, err := open(content)
		if err != nil {
			return err
		}
		if fault, found := d.faultInLane(); found {
			incidents = []report.Incident{fault}
		} else if fault, found := d.faultInProcessor(); found {
			incidents = []report.Incident{fault}
		} else {
			incidents = d.running()
		}
		return nil
	})
	return incidents, err
}

func isException(code uint32) bool { return code != 0 && code != unknownException }

func nameFault(incident *report.Incident, code uint32) {
	incident.Kind, incident.Code = report.GPUFault, report.HexOf(uint64(code))
	incident.Reason, incident.Name = cmp.Or(exceptions[code][0], fmt.Sprint("GPU exception ", code)), cmp.Or(exceptions[code][1], "cudaErrorLaunchFailure")
}

func (d *dump) faultInLane() (incident report.Incident, found bool) {
	for lanes := range d.sections(laneTable) {
		for place, lane := range lanes.entries() {
			if code := word(lane, laneException); isException(code) {
				incident = d.describeLane(lanes, place, lane)
				// Any other exception is the whole warp's, and marks every lane of it.
				if nameFault(&incident, code); code == assertion {
					incident.GPUThread = triple(lane, laneThread)
				}
				return incident, true
			}
		}
	}
	return incident, false
}

// faultInProcessor is for a warp that had exited by the time that the GPU stopped.
func (d *dump) faultInProcessor() (incident report.Incident, found bool) {
	for processors := range d.sections(processorTable) {
		for _, processor := range processors.entries() {
			if !isException(word(processor, processorException)) {
				continue
			}
			incident.Device = d.deviceOf(processors)
			if nameFault(&incident, word(processor, processorException)); word(processor, processorHasPC) != 0 {
				incident.Frames = d.framesAt(long(processor, processorPC))
				incident.Kernel = incident.Frames[len(incident.Frames)-1].Function
			}
			return incident, true
		}
	}
	return incident, false
}

func (d *dump) running() (incidents []report.Incident) {
	var grids []uint64
	for lanes := range d.sections(laneTable) {
		_, warps := d.above(lanes)
		block, _ := d.above(warps)
		if grid := long(block, blockGrid); len(lanes.content) > 0 && !slices.Contains(grids, grid) {
			incident := d.describeLane(lanes, 0, lanes.content)
			incident.Kind, incident.GPUThread = report.GPUHang, triple(lanes.content, laneThread)
			grids, incidents = append(grids, grid), append(incidents, incident)
		}
	}
	return incidents
}

func (d *dump) deviceOf(table section) string {
	device, _ := d.above(table)
	return fmt.Sprint("cuda:", word(device, deviceNumber))
}

func (d *dump) describeLane(lanes section, place int, lane []byte) report.Incident {
	warp, warps := d.above(lanes)
	block, blocks := d.above(warps)
	_, processors := d.above(blocks)
	counter := long(lane, lanePC)
	if word(warp, warpHasPC) != 0 {
		counter = long(warp, warpPC)
	} else if word(lane, laneException) == assertion {
		counter-- // it is where the call of __assertfail would return to
	}
	incident := report.Incident{Device: d.deviceOf(processors), Block: triple(block, blockIndex), Frames: d.framesAt(counter)}
	for calls := range d.sections(backtraceSection) {
		if calls.parent == lanes.number && calls.placeInParent == place {
			for _, call := range calls.entries() {
				incident.Frames = append(incident.Frames, d.framesAt(long(call, backtraceAddress)-1)...)
			}
		}
	}
	for grids := range d.sections(gridTable) {
		for _, grid := range grids.entries() {
			if grids.placeInParent == processors.placeInParent && long(grid, gridID) == long(block, blockGrid) {
				entry := d.framesAt(long(grid, gridKernel))
				incident.Kernel = entry[len(entry)-1].Function
			}
		}
	}
	incident.Kernel = cmp.Or(incident.Kernel, incident.Frames[len(incident.Frames)-1].Function)
	return incident
}

// framesAt returns at least one.
func (d *dump) framesAt(address uint64) (frames []report.StackFrame) {
	for image := range d.sections(imageSection) {
		cubin, err := symbols.Parse(image.content)
		if err != nil {
			continue
		}
		function, start := cubin.FunctionAt(address)
		if function == "" {
			continue
		}
		places := []symbols.Place{{}}
		_ = symbols.Contain(func() error { // the function is known even if its lines are not
			places = placesOf(cubin.Bytes(cubin.Section(".debug_line")), cubin.Bytes(cubin.Section(".debug_str")), address)
			return nil
		})
		for _, place := range places {
			frames = append(frames, report.StackFrame{Function: place.Function, File: place.File, Line: place.Line, Address: report.HexOf(address), Inlined: true})
		}
		outermost := &frames[len(frames)-1]
		outermost.Function, outermost.Offset, outermost.Inlined = function, report.HexOf(address-start), false
		return frames
	}
	return []report.StackFrame{{Address: report.HexOf(address)}}
}
