package autopsy

// The loader is usually stripped, so the phase is told from the shape of the stack.

import (
	"debug/elf"
	"slices"

	"github.com/gpuscope/gpuscope/internal/crash/unwind"
	"github.com/gpuscope/gpuscope/report"
)

// step is a real frame, outermost first.
type step struct {
	*unwind.Frame
	module   *module
	function string
}

func (c *Case) steps(t *thread) (steps []step) {
	for i := range slices.Backward(t.frames) {
		places := c.places[t.frames[i].Inside()]
		steps = append(steps, step{&t.frames[i], c.moduleAt(t.frames[i].Inside()), places[len(places)-1].Function})
	}
	return steps
}

func calling(names ...string) func(step) bool {
	return func(s step) bool { return slices.Contains(names, s.function) }
}

func (c *Case) findPhase() {
	incident, failing := &c.incident, c.steps(&c.threads[0])
	if len(failing) == 0 {
		return
	}
	first := failing
	if at := slices.IndexFunc(c.threads, func(t thread) bool { return t.id == c.Process && len(t.frames) > 0 }); at > 0 {
		first = c.steps(&c.threads[at])
	}
	exits := calling("exit", "__run_exit_handlers", "__GI_exit", "Py_FinalizeEx")
	switch {
	case c.inOpenedLibrary(failing) || c.beforeMain(first):
	case c.Kind != report.FailedStart && (slices.ContainsFunc(failing, exits) || slices.ContainsFunc(first, exits)):
		incident.Phase = report.PhaseExit
	case c.threads[0].cut == "":
		incident.Phase = report.PhaseMain
	}
}

func (c *Case) beforeMain(steps []step) bool {
	if c.loader != nil && steps[0].module == c.loader {
		return c.underLoader(steps, nil)
	}
	// From glibc 2.34, which took in pthreads, start-up calls the program's initialisers itself, and main through a helper.
	start := slices.IndexFunc(steps, calling("__libc_start_main", "__libc_start_main_impl"))
	if start < 0 || start+1 == len(steps) {
		return false
	}
	callee := steps[start+1]
	if callee.function == "__libc_csu_init" || callee.module == c.program && callee.function != "__libc_start_call_main" && steps[start].module.symbol("pthread_create") != 0 && callee.function != "main" {
		c.incident.Phase, c.incident.Initialiser = report.PhaseInitialiser, c.program.Name
		return true
	}
	return false
}

func (c *Case) inOpenedLibrary(steps []step) bool {
	for at, s := range slices.Backward(steps) {
		if at > 0 && s.module.isLibc() && calling("dlopen", "___dlopen", "__dlopen", "dlmopen")(s) {
			return c.underLoader(steps[at:], steps[at-1].module)
		}
	}
	return false
}

// underLoader takes steps that begin in the loader. Anything that it calls outside libc is an initialiser.
func (c *Case) underLoader(steps []step, opener *module) bool {
	c.incident.Phase = report.PhaseLoading
	called := slices.IndexFunc(steps, func(s step) bool { return s.module != c.loader && !s.module.isLibc() })
	inside := steps
	if called >= 0 {
		inside = steps[:called]
	}
	library := c.runningInitialisers(inside)
	if library == nil && called >= 0 {
		library = steps[called].module
	}
	if library != nil {
		c.incident.Phase, c.incident.Initialiser, c.incident.NeededBy = report.PhaseInitialiser, library.Name, c.neededBy(library)
		if opener != nil && !slices.Contains(c.incident.NeededBy, opener.Name) {
			c.incident.NeededBy = append(c.incident.NeededBy, opener.Name)
		}
	}
	return true
}

// runningInitialisers finds the list that the loader is working through. An initialiser that ends in a jump
// to another library leaves no frame of its own.
func (c *Case) runningInitialisers(steps []step) *module {
	for _, s := range slices.Backward(steps) {
		if s.module != c.loader {
			continue
		}
		for _, register := range unwind.Preserved {
			if m := c.moduleAt(s.Registers[register]); m != nil && m.object != nil {
				if list := m.object.SectionByType(elf.SHT_INIT_ARRAY); list != nil && s.Registers[register]-m.bias-list.Addr < list.Size {
					return m
				}
			}
		}
		break
	}
	return nil
}
