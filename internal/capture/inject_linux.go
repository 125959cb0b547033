package capture

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/report"
)

// inject sets the variables that bring the agent into the program and its children.
func inject(environment *launch.Environment, settings *Settings, agent, spoolDirectory string) []report.Notice {
	var notices noticeList
	environment.Set(spool.EnvironmentVariable, spoolDirectory)
	for _, hook := range []struct {
		domain   int
		variable string
	}{{spool.DomainCUDA, "CUDA_INJECTION64_PATH"}, {spool.DomainNVTX, "NVTX_INJECTION64_PATH"}} {
		if !settings.traces(hook.domain) {
			continue
		}
		other := environment.Get(hook.variable)
		taken := other != "" && !strings.HasPrefix(filepath.Base(other), "gpuscope-agent-")
		notices.add(taken, "injection-taken", "Unset "+hook.variable+", or run outside that tool.",
			"The %s domain was not traced: %s already loads another tool, %s.", spool.DomainNames[hook.domain], hook.variable, other)
		if !taken {
			environment.Set(hook.variable, agent)
		}
	}
	if settings.traces(spool.DomainOpenCL) {
		environment.Set("LD_PRELOAD", joinNonEmpty(environment.Get("LD_PRELOAD"), agent))
		// gcc's AddressSanitizer otherwise refuses to start behind a preloaded library.
		environment.Set("ASAN_OPTIONS", joinNonEmpty("verify_asan_link_order=0", environment.Get("ASAN_OPTIONS")))
	}
	return notices
}

func joinNonEmpty(first, second string) string { return strings.Trim(first+":"+second, ":") }

// whyAgentIsShed returns what to say if the trace turns out empty, where the command shows the reason.
func whyAgentIsShed(command []string, executable string) *report.Notice {
	notice := func(fix, reason string) *report.Notice {
		return &report.Notice{ID: "empty", Message: "The trace is empty: " + reason + ".", Fix: fix}
	}
	name := filepath.Base(command[0])
	if name == "env" && len(command) > 1 && slices.Contains([]string{"-i", "-", "--ignore-environment"}, command[1]) {
		name = "env -i"
	}
	if slices.Contains([]string{"sudo", "doas", "su", "env -i", "ssh", "docker", "podman", "kubectl", "flatpak"}, name) {
		return notice(fmt.Sprintf("Run gpuscope inside it: %s ... gpuscope trace -- PROGRAM", name),
			name+" starts its program without the environment that loads the agent")
	}
	if info, err := os.Stat(executable); err == nil && info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 {
		return notice("Trace a copy without the set-id bit.", name+" is set-id, and the system keeps the agent out of such programs")
	}
	file, err := elf.Open(executable)
	if err != nil {
		return nil // a script
	}
	defer file.Close()
	if file.Class != elf.ELFCLASS64 {
		return notice("Build it for 64 bits.", name+" is a 32-bit program, and the agent is 64-bit")
	}
	if !slices.ContainsFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP }) {
		return notice("If it uses OpenCL, link it dynamically.", name+" made no traced call. It is linked statically, so OpenCL calls in it cannot be seen")
	}
	return nil
}
