package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

var (
	systemModule = regexp.MustCompile(`^(libc|libm|libdl|libpthread|librt|libstdc\+\+|libc\+\+|libc\+\+abi|libgcc_s|libffi|linux-vdso|ld-linux[^.]*)\.so`)
	driverModule = regexp.MustCompile(`^(libcuda\.so|libnvidia-|lib(GLX|EGL)_(nvidia|mesa)|libnvcuvid|libnvoptix|libamdocl|libamdhip|libhsa-runtime|amdvlk|libgallium|libvulkan_|` +
		`libigdrcl|libze_intel|libpocl|libMesaOpenCL|libRusticlOpenCL)|_dri\.so$`)
	apiModule       = regexp.MustCompile(`^lib(cudart|OpenCL|GL|GLX|EGL|OpenGL|GLdispatch|GLESv2|vulkan)[.-]`)
	toolModule      = regexp.MustCompile(`^(gpuscope-agent-|libcupti\.)`)
	apiFunction     = regexp.MustCompile(`^(cu|cuda|cl|gl|glX|egl|vk|hip)[A-Z]\w*$`)
	installedScript = regexp.MustCompile(`/lib(64)?/python3|-packages/|^<frozen`)
	// What a static CUDA runtime and nvcc put into the program itself.
	runtimeFunction = regexp.MustCompile(`^(libcudart_static_|__cuda|cudart::|cuda[A-Z]\w*(<.*)?$|__device_stub__)`)
)

func isSystem(frame report.StackFrame) bool {
	return systemModule.MatchString(frame.Module) || strings.HasPrefix(frame.File, "/usr/include/")
}

func isDriver(frame report.StackFrame) bool { return driverModule.MatchString(frame.Module) }

func isGPUAPI(frame report.StackFrame) bool {
	return isDriver(frame) || apiModule.MatchString(frame.Module) || runtimeFunction.MatchString(frame.Function)
}

// isOwn picks the frames that the program's author would look at.
func isOwn(frame report.StackFrame) bool {
	return (frame.Module != "" || frame.Function != "") && !isSystem(frame) && !isGPUAPI(frame) && !toolModule.MatchString(frame.Module)
}

// culprit is the innermost frame outside the C and C++ libraries.
func (s subject) culprit() report.StackFrame {
	if at := slices.IndexFunc(s.Frames, func(frame report.StackFrame) bool { return !isSystem(frame) }); at >= 0 {
		return s.Frames[at]
	}
	return report.StackFrame{}
}

// inner returns the frames that the program's own innermost one called.
func inner(frames []report.StackFrame) []report.StackFrame {
	if own := slices.IndexFunc(frames, isOwn); own >= 0 {
		return frames[:own]
	}
	return frames
}

func (s subject) passesThrough(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(inner(s.Frames), func(frame report.StackFrame) bool { return pattern.MatchString(frame.Function) })
}

func apiOf(frames []report.StackFrame) string {
	for _, frame := range slices.Backward(inner(frames)) {
		if apiFunction.MatchString(frame.Function) {
			return frame.Function
		}
	}
	return ""
}

func (s subject) callInProgress() string {
	for _, thread := range s.LastCalls {
		if last := len(thread.Calls) - 1; thread.Thread == s.Thread && last >= 0 && thread.Calls[last].Unfinished {
			return thread.Calls[last].Name
		}
	}
	return ""
}

// place is where to look: the program's innermost frame, with the GPU call that it was making.
func (s subject) place() string {
	place := placeOf(s.Frames, cmp.Or(s.callInProgress(), apiOf(s.Frames)))
	if len(s.ScriptFrames) > 0 {
		own := slices.IndexFunc(s.ScriptFrames, func(frame report.StackFrame) bool { return !installedScript.MatchString(frame.File) })
		place += ", from " + words.Frame(s.ScriptFrames[max(own, 0)])
	}
	return place
}

func placeOf(frames []report.StackFrame, api string) string {
	own := slices.IndexFunc(frames, isOwn)
	switch {
	case own < 0 && len(frames) > 0:
		return cmp.Or(api, words.Frame(frames[0]))
	case own < 0:
		return api
	case api != "":
		return api + ", called from " + words.Frame(frames[own])
	}
	return words.Frame(frames[own])
}
