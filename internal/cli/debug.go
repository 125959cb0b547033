package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/capture"
	"github.com/gpuscope/gpuscope/report"
)

type debugFlags struct {
	capture.DebugRequest
	programFlags
	pid        int
	hold       bool
	breakpoint string
}

func debugCommand() *cobra.Command {
	var f debugFlags
	command := &cobra.Command{
		Use:   "debug [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Run a program and say why it crashes or hangs",
		Long: "Runs a program and its children at full speed, watched from outside, and explains any crash on the\n" +
			"CPU or the GPU. No calls are traced. A GPU fault ends the program.",
		Example: "  gpuscope debug -- ./blur photo.png\n" +
			"  gpuscope debug --timeout 2m -- python train.py\n" +
			"  gpuscope debug --pid 4121",
		Annotations:           map[string]string{runsProgram: "yes"},
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, arguments []string) error {
			return f.debug(arguments, command.Flags().Changed("pid"))
		},
	}
	flags := command.Flags()
	declareLaunch(flags, &f.Launch)
	flags.BoolVar(&f.Check, "check", false, "run under compute-sanitizer, which is slow, for the exact GPU thread and allocation")
	flags.BoolVar(&f.hold, "hold", false, "keep a crashing process stopped, for gdb")
	flags.StringVar(&f.breakpoint, "break", "", "run under cuda-gdb, stopped at this `KERNEL` or FILE:LINE")
	flags.StringVar(&f.GPUDump, "gpu-dump", "", "keep the GPU's core dump in this new `FILE`, for cuda-gdb")
	flags.IntVar(&f.pid, "pid", 0, "take the stacks of the running process `PID`, and leave it running")
	f.declare(flags)
	command.MarkFlagsMutuallyExclusive("check", "hold", "break", "pid")
	command.MarkFlagsMutuallyExclusive("timeout", "break", "pid")
	return command
}

func (f *debugFlags) debug(arguments []string, hasPID bool) (err error) {
	if hasPID {
		if len(arguments) > 0 || f.pid <= 0 {
			return errors.New("--pid takes the id of a running process, and no program")
		}
		outcome, err := capture.Inspect(f.pid, f.Launch)
		return conclude(outcome, err, false)
	}
	if err = f.completeLaunch(&f.Launch, "debug", arguments); err != nil {
		return err
	}
	if _, err := os.Lstat(f.GPUDump); err == nil {
		return fmt.Errorf("%s exists; give --gpu-dump the name of a new file", f.GPUDump)
	}
	if f.breakpoint != "" {
		return f.underDebugger()
	}
	if f.hold {
		f.Watch.Hold = announceHold
	}
	outcome, err := capture.Debug(f.DebugRequest)
	return conclude(outcome, err, false)
}

func announceHold(incident report.Incident) {
	explanation := diagnose.New()
	explanation.Add([]report.Incident{incident}, nil)
	printExplanation(os.Stderr, explanation, briefly)
	command := fmt.Sprint("gdb -p ", incident.Process)
	if scope, err := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); err == nil && scope[0] != '0' && os.Geteuid() != 0 {
		command = "sudo " + command
	}
	fmt.Fprintf(os.Stderr, "\nIt is being held, stopped, in thread %d. In another terminal: %s\nCtrl-C here lets it die.\n", incident.Thread, command)
}

// underDebugger returns only if it fails.
func (f *debugFlags) underDebugger() error {
	if strings.ContainsFunc(f.breakpoint, unicode.IsControl) {
		return errors.New("--break takes a kernel's name, or FILE:LINE, on one line")
	}
	executable, err := f.Program.Find()
	if err != nil {
		return conclude(capture.Outcome{}, err, false)
	}
	debugger, err := capture.FindCUDATool("cuda-gdb", &f.Program)
	if err == nil {
		f.Program.Command = slices.Concat([]string{debugger, "-q", "-ex", "set breakpoint pending on", "-ex", "break " + f.breakpoint, "-ex", "run", "--args", executable}, f.Program.Command[1:])
		err = f.Program.Replace(debugger)
	}
	return &exit{statusOwnFailure, err}
}
