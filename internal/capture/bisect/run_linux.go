package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/report"
)

// Request describes a bisection.
type Request struct {
	Program launch.Program
	Domains []string
	// Runs is how often a program that does not fail is tried, each way.
	Runs    int
	Timeout time.Duration // past which a run has failed; 0 for none
	Probe   string        // the path of the empty program
	// Starting is told of each run.
	Starting func(what string)
}

type runner struct {
	Request
	ctx        context.Context
	self, work string
	said       []string // by the last run that failed
}

// Run runs the program again and again, with no input, and drops its output.
func Run(ctx context.Context, request Request) (*Result, error) {
	executable, err := request.Program.Find()
	if err != nil {
		return nil, err
	}
	r := &runner{Request: request, ctx: ctx}
	if r.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if r.work, err = os.MkdirTemp("", "gpuscope-bisect-"); err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a writable directory", err)
	}
	defer os.RemoveAll(r.work)
	s := search{Result: Result{Domains: []string{}, Libraries: []Library{}}, run: func(parts []string) (string, error) {
		r.Starting(cmp.Or(strings.Join(parts, ", "), "bare"))
		return r.run(parts, r.Program)
	}}
	if err := s.reduce(append(slices.Clone(r.Domains), Ptrace), r.Runs); err != nil || s.Verdict == NoFailure {
		return &s.Result, err
	}
	s.Stderr = r.said
	return &s.Result, r.blameLibrary(&s.Result, executable)
}

func (r *runner) report() string { return filepath.Join(r.work, "run.parquet") }

// commandFor puts the program under the given parts.
func (r *runner) commandFor(parts []string, program launch.Program) []string {
	domains := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == Ptrace })
	command := []string{r.self, "trace", "-q", "--spool-dir", r.work, "-t", strings.Join(domains, ",")}
	switch {
	case len(parts) == 0:
		return program.Command
	case len(domains) == 0:
		command = []string{r.self, "debug"}
	case len(domains) == len(parts):
		command = append(command, "--no-ptrace")
	}
	return slices.Concat(command, []string{"--force", "-o", r.report(), "--"}, program.Command)
}

// run gives how the program failed, or "".
func (r *runner) run(parts []string, program launch.Program) (failure string, err error) {
	ctx := r.ctx
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Timeout)
		defer cancel()
	}
	program.Command = r.commandFor(parts, program)
	path, err := program.Find()
	if err != nil {
		return "", err
	}
	stderr, err := os.Create(filepath.Join(r.work, "stderr"))
	if err != nil {
		return "", err
	}
	defer stderr.Close()
	command := exec.CommandContext(ctx, path)
	command.Args, command.Dir, command.Env, command.Stderr = program.Command, program.Directory, program.Environment, stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err = command.Run(); r.ctx.Err() != nil {
		return "", errors.New("stopped before there was a verdict")
	} else if command.ProcessState == nil {
		return "", fmt.Errorf("%s cannot be run: %w", path, err)
	} else if err == nil {
		return "", nil
	}
	said, _ := os.ReadFile(stderr.Name()) // it only adds to the verdict
	lines := strings.FieldsFunc(string(said[max(len(said)-4096, 0):]), func(r rune) bool { return r == '\n' })
	exit := launch.ExitOf(command.ProcessState.Sys().(syscall.WaitStatus))
	if len(parts) == 0 || r.said == nil && !slices.Contains(parts, Ptrace) {
		r.said = lines[max(len(lines)-5, 0):]
	}
	if ctx.Err() != nil {
		return "timed out", nil
	}
	if len(parts) > 0 {
		recorded, err := r.lastRun()
		if err != nil || recorded.Exit == nil {
			return "", fmt.Errorf("a traced run left no report; it said: %s", strings.Join(lines, " "))
		}
		exit = *recorded.Exit
	}
	return cmp.Or(exit.Signal, fmt.Sprint("exit ", exit.Code)), nil
}

func (r *runner) lastRun() (report.Run, error) {
	reader, err := report.Open(r.report())
	if err != nil {
		return report.Run{}, err
	}
	return reader.Run, reader.Close()
}
