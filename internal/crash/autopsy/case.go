package autopsy

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gpuscope/gpuscope/internal/crash/secrets"
	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/internal/crash/unwind"
	"github.com/gpuscope/gpuscope/report"
)

// Case is a process that has been examined, and need hold still no longer.
type Case struct {
	memory
	modules, ordered []*module // by address, and in load order
	program, loader  *module
	threads          []thread
	failingFrame     int
	places           map[uint64][]symbols.Place
	incident         report.Incident
	lastWords        []byte
}

type thread struct {
	id     uint32
	name   string
	frames []unwind.Frame
	script []report.StackFrame
	cut    string
}

// Examine takes all that needs the process's memory. The snapshot must have a thread.
func Examine(snapshot *Snapshot) *Case {
	c := &Case{memory: memory{snapshot, map[uint64][]byte{}}}
	c.incident = report.Incident{Kind: c.Kind, Reason: c.Reason, Process: c.Process, Thread: c.Threads[0].ID, Program: c.Executable}
	c.threads = make([]thread, len(c.Threads))
	// A process's memory and files may hold anything. What was gathered before a failure is still of use.
	_ = symbols.Contain(func() error { c.examine(); return nil })
	return c
}

func (c *Case) examine() {
	c.Signal.describe(&c.incident)
	c.findModules()
	c.program, c.loader = c.moduleAt(c.AuxiliaryValue(AuxProgramHeaders)), c.moduleAt(c.AuxiliaryValue(auxLoader))
	c.ordered = c.loadOrder()
	walker, scripts := unwind.Walker{Process: c}, c.pythonStacks()
	for i, t := range c.Threads {
		c.threads[i] = thread{id: t.ID, name: t.Name, cut: report.CutNotStopped}
		if t.Registers != nil {
			registers, threadPointer := t.registers()
			c.threads[i].frames, c.threads[i].cut = walker.Walk(registers)
			if len(c.Mappings) == 0 { // the process forbids dumps
				c.threads[i].cut = report.CutUnreadable
			}
			c.threads[i].script = scripts[threadPointer]
		}
	}
	frames := c.threads[0].frames
	if c.Loader() != "" {
		c.lastWords = c.textsOnStack(frames[0].Registers[unwind.SP])
	}
	if c.Kind != report.Crash || len(frames) == 0 {
		return
	}
	var signal Signal
	signal, c.failingFrame = c.original(frames)
	signal.describe(&c.incident)
	registers := &frames[c.failingFrame].Registers
	c.describeAccess(signal, registers)
	c.incident.Registers = map[string]report.Hex{}
	for number, name := range unwind.Names {
		c.incident.Registers[name] = report.HexOf(registers[number])
	}
	if signal.Number == sigABRT {
		c.incident.Message, c.incident.Exception = c.abortMessage(), c.exceptionInFlight(frames)
	}
}

// Loader returns the path of the dynamic loader, if the failing thread was in it.
func (c *Case) Loader() string {
	if frames := c.threads[0].frames; len(frames) > 0 && c.loader != nil && c.moduleAt(frames[0].Inside()) == c.loader {
		return c.loader.Path
	}
	return ""
}

// HasLoaderFrame reports whether the dynamic loader is anywhere on the failing thread's stack.
func (c *Case) HasLoaderFrame() bool {
	return c.loader != nil && slices.ContainsFunc(c.threads[0].frames, func(frame unwind.Frame) bool { return c.moduleAt(frame.Inside()) == c.loader })
}

// HasStubDriver reports whether the CUDA toolkit's stand-in for the driver is loaded.
func (c *Case) HasStubDriver() bool {
	return slices.ContainsFunc(c.modules, func(m *module) bool { return strings.Contains(m.Path, "/stubs/libcuda.so") })
}

// Mentions reports whether the loader's last words hold a text.
func (c *Case) Mentions(text string) bool { return bytes.Contains(c.lastWords, []byte(text+"\x00")) }

// Close is for a case that will not be concluded.
func (c *Case) Close() {
	for _, m := range c.modules {
		m.object.Close()
	}
}

// Conclude names the frames, which may take a while, and closes the case.
func (c *Case) Conclude(finder *symbols.Finder) report.Incident {
	defer c.Close()
	c.describeFrames(finder)
	incident := &c.incident
	_ = symbols.Contain(func() error { c.findPhase(); return nil }) // the phase stays unknown
	for _, t := range c.threads {
		incident.Threads = append(incident.Threads, report.Stack{Thread: t.id, Name: t.name, Frames: c.stackFrames(t.frames), ScriptFrames: t.script, Cut: t.cut})
	}
	incident.Frames, incident.ScriptFrames = c.stackFrames(c.threads[0].frames[c.failingFrame:]), slices.Clone(c.threads[0].script)
	if len(incident.Frames) > 0 && c.Kind == report.Crash {
		incident.Module, incident.Offset = incident.Frames[0].Module, incident.Frames[0].Offset
	}
	for _, m := range c.ordered {
		incident.Modules = append(incident.Modules, m.Module)
	}
	incident.Environment = relevantVariables(c.Environment)
	secrets.Hide(incident, c.Environment...)
	return *incident
}

func (c *Case) describeFrames(finder *symbols.Finder) {
	// Each module at work may hold its debug information in memory.
	const atOnce = 2
	c.places = map[uint64][]symbols.Place{}
	wanted := map[*module][]uint64{}
	for _, t := range c.threads {
		for i := range t.frames {
			address := t.frames[i].Inside()
			if m := c.moduleAt(address); c.places[address] == nil && m != nil && m.object != nil {
				wanted[m] = append(wanted[m], address-m.bias)
			}
			c.places[address] = []symbols.Place{{}}
		}
	}
	var workers errgroup.Group
	workers.SetLimit(atOnce)
	found := make([]map[uint64][]symbols.Place, len(c.modules))
	for i, m := range c.modules {
		if len(wanted[m]) > 0 {
			workers.Go(func() error {
				return symbols.Contain(func() error {
					debugFile := finder.DebugFile(m.object)
					defer debugFile.Close()
					found[i] = m.object.Describe(wanted[m], debugFile)
					return nil
				})
			})
		}
	}
	_ = workers.Wait() // a damaged module's frames stay nameless
	for i, m := range c.modules {
		for address, places := range found[i] {
			c.places[m.bias+address] = places
		}
	}
}

func (c *Case) stackFrames(frames []unwind.Frame) []report.StackFrame {
	all := []report.StackFrame{}
	for i := range frames {
		frame, counter := &frames[i], frames[i].Registers[unwind.PC]
		common := report.StackFrame{Address: report.HexOf(counter), Found: frame.Found, Inlined: true, Interrupted: frame.Interrupted}
		if m := c.moduleAt(frame.Inside()); m != nil {
			common.Module, common.Offset = m.Name, report.HexOf(counter-m.start)
		}
		for _, place := range c.places[frame.Inside()] {
			common.Function, common.File, common.Line = place.Function, place.File, place.Line
			all, common.Interrupted = append(all, common), false
		}
		all[len(all)-1].Inlined, all[len(all)-1].Skipped = false, frame.Skipped
	}
	return all
}

var relevantName = regexp.MustCompile(`^(CUDA|CUBLAS|CUDNN|CUPTI|NVIDIA|NV|NVTX|NSYS|NCCL|PYTORCH|TORCH|TRITON|XLA|JAX|CUPY|OCL|OPENCL|POCL|VK|MESA|LIBGL|__GL|__GLX|__EGL|__NV|HIP|HSA|ROCR|ZE|LD|GLIBC|MALLOC|ASAN)_`)

func relevantVariables(environment []string) map[string]string {
	variables := map[string]string{}
	for _, entry := range environment {
		if name, value, _ := strings.Cut(entry, "="); relevantName.MatchString(name) {
			variables[name] = cmp.Or(map[bool]string{true: secrets.Hidden}[secrets.IsSecret(name)], value)
		}
	}
	return variables
}
