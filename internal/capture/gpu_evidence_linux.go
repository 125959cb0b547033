package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/crash/crashlog"
	"github.com/gpuscope/gpuscope/internal/crash/gpucore"
	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

// gpuEvidence gathers what NVIDIA's driver and tools write into a directory, as KIND.PID.
type gpuEvidence struct {
	directory string
	keep      string // where the first dump is copied to, if anywhere
	notices   noticeList
}

// lightDump leaves out all memory, and keeps the code and the threads.
const lightDump = "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,skip_constbank_memory"

// dumpTime is how long a hung process gets to write its dump.
const dumpTime = 10 * time.Second

func (g *gpuEvidence) path(kind string, pid any) string {
	return filepath.Join(g.directory, fmt.Sprint(kind, ".", pid))
}

// enableDumps has the driver dump the GPU at a fault. It returns what makes hung processes dump too, if wanted.
func (g *gpuEvidence) enableDumps(environment *launch.Environment, forHangs bool) func(pids []int) {
	g.notices.add(environment.Get("CUDA_COREDUMP_FILE") != "", "own-gpu-dump", "--gpu-dump keeps a copy.", "CUDA_COREDUMP_FILE was replaced, so that gpuscope could read the dump.")
	environment.Set("CUDA_COREDUMP_FILE", g.path("dump", "%p"))
	environment.Set("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1")
	environment.Set("CUDA_COREDUMP_GENERATION_FLAGS", cmp.Or(environment.Get("CUDA_COREDUMP_GENERATION_FLAGS"), lightDump))
	environment.Set("CUDA_COREDUMP_SHOW_PROGRESS", cmp.Or(environment.Get("CUDA_COREDUMP_SHOW_PROGRESS"), "0"))
	if !forHangs {
		return nil
	}
	environment.Set("CUDA_ENABLE_USER_TRIGGERED_COREDUMP", "1")
	environment.Set("CUDA_COREDUMP_PIPE", g.path("trigger", "%p"))
	return g.triggerDumps
}

// triggerDumps waits for the processes to end, as the driver aborts each once its dump is whole.
func (g *gpuEvidence) triggerDumps(pids []int) {
	var dumping []int
	for _, pid := range pids {
		if pipe, err := os.OpenFile(g.path("trigger", pid), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			if _, err := pipe.WriteString("1"); pipe.Close() == nil && err == nil {
				dumping = append(dumping, pid)
			}
		}
	}
	for deadline := time.Now().Add(dumpTime); len(dumping) > 0 && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		dumping = slices.DeleteFunc(dumping, func(pid int) bool { return len(launch.CommandOf(pid)) == 0 })
	}
}

// FindCUDATool looks on the program's PATH, and then where the toolkit is usually installed.
func FindCUDATool(name string, program *launch.Program) (string, error) {
	root := cmp.Or(program.Environment.Get("CUDA_HOME"), program.Environment.Get("CUDA_PATH"), "/usr/local/cuda")
	for _, candidate := range []string{name, filepath.Join(root, "bin", name)} {
		tool := launch.Program{Command: []string{candidate}, Directory: program.Directory, Environment: program.Environment}
		if path, err := tool.Find(); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH or in %s/bin; it comes with the CUDA toolkit", name, root)
}

// underSanitizer changes the program, and returns the executable to start.
func (g *gpuEvidence) underSanitizer(program *launch.Program, executable string) (string, error) {
	tool, err := FindCUDATool("compute-sanitizer", program)
	program.Command = slices.Concat([]string{tool, "--log-file", g.path("check", "%p"), "--target-processes", "all", "--report-api-errors", "no",
		"--strip-paths", "no", executable}, program.Command[1:])
	return tool, err
}

// addTo puts the GPU's incidents first. The abort with which the driver follows a dump is no crash of its own.
func (g *gpuEvidence) addTo(host []report.Incident) []report.Incident {
	incidents := []report.Incident{}
	files, _ := os.ReadDir(g.directory) // the program may have removed it
	for _, file := range files {
		kind, number, _ := strings.Cut(file.Name(), ".")
		found, err := g.read(kind, filepath.Join(g.directory, file.Name()))
		g.notices.add(err != nil, "gpu-evidence-unreadable", "", "The GPU's evidence from process %s could not be read: %v.", number, err)
		pid, _ := strconv.ParseUint(number, 10, 32) // 0 is unknown
		abort := slices.IndexFunc(host, func(i report.Incident) bool { return i.Process == uint32(pid) && i.Name == "SIGABRT" })
		for i := range found {
			if found[i].Process = uint32(pid); abort >= 0 {
				h := &host[abort]
				found[i].Program, found[i].Time, found[i].Threads, found[i].Modules, found[i].Environment = h.Program, h.Time, h.Threads, h.Modules, h.Environment
			}
		}
		if incidents = append(incidents, found...); abort >= 0 && len(found) > 0 {
			host = slices.Delete(host, abort, abort+1)
		}
	}
	return append(incidents, host...)
}

func (g *gpuEvidence) read(kind, path string) ([]report.Incident, error) {
	switch kind {
	case "dump":
		content, err := symbols.Map(path)
		if err != nil {
			return nil, err
		}
		defer content.Unmap() //nolint:errcheck // it fails only for a bad address
		if g.keep != "" {
			err := writeNew(g.keep, content)
			g.notices.add(err != nil, "gpu-dump-not-kept", "", "The GPU core dump could not be kept: %v.", err)
			g.keep = ""
		}
		return gpucore.Read(content)
	case "check":
		log, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(log)) {
			if _, trouble, found := strings.Cut(line, "========= Error: "); found {
				g.notices.add(true, "sanitizer-failed", "", "compute-sanitizer said: %s", strings.TrimSpace(trouble))
			}
		}
		return crashlog.Sanitizer(strings.NewReader(string(log)))
	}
	return nil, nil
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
