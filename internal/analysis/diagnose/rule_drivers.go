package diagnose

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

func inAgent(s subject) *analysis.Finding {
	frame := s.culprit()
	if s.Kind != report.Crash || !toolModule.MatchString(frame.Module) || !s.hasModule(agentModule) {
		return nil
	}
	return &analysis.Finding{ID: "in-agent", Title: "The crash is inside gpuscope's tracing", Confidence: certain, Place: s.place(),
		Detail:    "That is a bug of ours, unless the program passed a bad pointer or had already damaged memory.",
		Evidence:  []string{what(s.Incident), "the innermost frame is " + words.Frame(frame)},
		NextSteps: []string{"see whether it fails without tracing: gpuscope bisect -- " + s.command, "if it does not, please send us this report"}}
}

var agentModule = regexp.MustCompile(`^gpuscope-agent-`)

func (s subject) hasModule(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(s.Modules, func(m report.Module) bool { return pattern.MatchString(m.Name) })
}

func (s subject) versionOf(name string) string {
	for _, m := range s.Modules {
		if m.Name == name && m.Version != "" {
			return fmt.Sprintf("%s is version %s", name, m.Version)
		}
	}
	return ""
}

func inDriver(s subject) *analysis.Finding {
	frame := s.culprit()
	if s.Kind != report.Crash || !isDriver(frame) && !apiModule.MatchString(frame.Module) {
		return nil
	}
	finding := &analysis.Finding{ID: "crash-in-driver", Title: "The crash is inside the GPU driver", Confidence: certain, Place: s.place(),
		Detail:    "Drivers do not check their arguments, so this is more often a bad pointer, size or handle than a bug of the driver's.",
		Evidence:  []string{what(s.Incident), s.Message, s.versionOf(frame.Module)},
		NextSteps: []string{"check that the call's pointers and handles are still alive, and its sizes right", "rule out the tools: gpuscope bisect -- " + s.command}}
	if s.nearNull() {
		finding.ID, finding.Title, finding.Confidence, finding.Evidence[0] = "null-in-driver", "A null handle or pointer reached the driver", likely, s.nullEvidence()
		finding.NextSteps[0] = "check the results of the calls that made its arguments, and that a context is current on this thread"
	}
	return finding
}

func callAfterShutdown(s subject) *analysis.Finding {
	if s.Kind != report.Crash {
		return nil
	}
	finding := &analysis.Finding{ID: "call-after-shutdown", Title: "A GPU call was made while the process was exiting", Confidence: likely, Place: s.place(),
		Detail:    "Exit handlers and static destructors run in an order that may shut the runtime down first.",
		NextSteps: []string{"release GPU objects, and join the threads that use them, before main returns"}}
	if s.Phase == report.PhaseExit && slices.ContainsFunc(inner(s.Frames), isGPUAPI) {
		finding.Evidence = []string{what(s.Incident), "exit had been called"}
	}
	for _, thread := range s.LastCalls {
		if at := slices.IndexFunc(thread.Calls, isAfterShutdown); at >= 0 {
			finding.Evidence = append(finding.Evidence, thread.Calls[at].Name+" returned "+thread.Calls[at].Error)
		}
	}
	if finding.Evidence == nil {
		return nil
	}
	return finding
}

func isAfterShutdown(call report.CallResult) bool {
	return call.Error == "cudaErrorCudartUnloading" || call.Error == "CUDA_ERROR_DEINITIALIZED"
}

func unheededFailure(s subject) *analysis.Finding {
	failure := s.FirstFailure
	if s.Kind != report.Crash && s.Kind != report.Hang || failure == nil || isAfterShutdown(*failure) {
		return nil
	}
	return &analysis.Finding{ID: "unheeded-failure", Title: "An earlier call failed, and the program went on", Confidence: possible,
		Detail:    "Libraries also probe for features with calls that fail.",
		Evidence:  []string{fmt.Sprintf("%s returned %s on thread %d, %s before", failure.Name, failure.Error, failure.Thread, words.Duration(max(s.Time-failure.Time, 0)))},
		NextSteps: []string{"check that call's result; what it should have made is null or unset"}}
}

func stubDriver(s subject) *analysis.Finding {
	for _, m := range s.Modules {
		if strings.HasPrefix(m.Name, "libcuda.so") && strings.Contains(m.Path, "/stubs/") {
			return &analysis.Finding{ID: "stub-driver", Title: "The toolkit's stub was loaded in place of the driver", Confidence: certain,
				Detail:   "It is only for linking, and every call in it fails.",
				Evidence: []string{m.Path}, NextSteps: []string{"take its directory out of LD_LIBRARY_PATH and the program's rpath"}}
		}
	}
	return nil
}

var runtimeName = regexp.MustCompile(`^lib(cuda|cudart|cublas|cublasLt|cudnn|nccl|cupti|nvrtc|cufft|OpenCL|amdhip64|vulkan|stdc\+\+|c\+\+|omp|iomp5|gomp|python3)(\.\d+)?(-[0-9a-f]{8})?\.so`)

func twoVersions(s subject) *analysis.Finding {
	if s.Kind != report.Crash {
		return nil
	}
	copies := map[string][]string{}
	for _, m := range s.Modules {
		if name := runtimeName.FindStringSubmatch(m.Name); name != nil && !slices.Contains(copies[name[1]], m.Path) {
			copies[name[1]] = append(copies[name[1]], m.Path)
		}
	}
	finding := &analysis.Finding{ID: "two-versions", Title: "Two copies of one runtime are loaded", Confidence: possible,
		Detail:    "An object that one makes cannot be given to the other.",
		NextSteps: []string{"build all parts against one version; LD_DEBUG=files shows who loads each"}}
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		if len(copies[name]) > 1 {
			finding.Evidence = append(finding.Evidence, strings.Join(copies[name], " and "))
		}
	}
	if finding.Evidence == nil {
		return nil
	}
	return finding
}

var foreignModule = regexp.MustCompile(`(?i)^lib(ToolsInjection|cuda-injection|InterceptorInjection|Nvda\.Graphics|NvtxInjection|sanitizer-collection|renderdoc|MangoHud|vkbasalt|VkLayer_|gltrace)|^(glx|egl)trace|^gameoverlayrenderer`)

func foreignTool(s subject) *analysis.Finding {
	if s.Kind != report.Crash && s.Kind != report.FailedStart && s.Kind != report.Hang {
		return nil
	}
	finding := &analysis.Finding{ID: "foreign-tool", Title: "Another tool is injected into the process", Confidence: possible,
		NextSteps: []string{"run once without it"}}
	var injected []string
	for _, variable := range []string{"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH", "LD_PRELOAD", "LD_AUDIT", "OPENCL_LAYERS", "VK_INSTANCE_LAYERS"} {
		for _, entry := range strings.FieldsFunc(s.Environment[variable], func(r rune) bool { return r == ':' || r == ' ' }) {
			if !strings.Contains(entry, "/gpuscope-agent-") {
				finding.Evidence, injected = append(finding.Evidence, variable+" has "+entry), append(injected, entry)
			}
		}
	}
	for _, m := range s.Modules {
		isInjected := slices.Contains(injected, m.Path) || slices.Contains(injected, m.Name)
		if foreignModule.MatchString(m.Name) && !isInjected {
			finding.Evidence, isInjected = append(finding.Evidence, m.Path+" is loaded"), true
		}
		if isInjected && slices.ContainsFunc(s.Frames, func(frame report.StackFrame) bool { return frame.Module == m.Name }) {
			finding.Confidence, finding.Evidence = likely, append(finding.Evidence, m.Name+" is on the failing stack")
		}
	}
	if finding.Evidence == nil {
		return nil
	}
	return finding
}
