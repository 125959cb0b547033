package cli

// What the commands that run a program share.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuscope/gpuscope/internal/capture"
	"github.com/gpuscope/gpuscope/internal/capture/launch"
)

type programFlags struct {
	directory string
	variables []string
}

func (f *programFlags) declare(flags *pflag.FlagSet) {
	flags.SetInterspersed(false)
	flags.SortFlags = false
	flags.StringVar(&f.directory, "cwd", ".", "run the program in this `DIRECTORY`")
	flags.StringArrayVar(&f.variables, "env", nil, "set `NAME=VALUE` for the program; may be repeated")
}

func declareLaunch(flags *pflag.FlagSet, request *capture.Launch) {
	flags.StringVarP(&request.Output, "output", "o", "", "the report `FILE` (default PROGRAM-N.gpuscope.parquet)")
	flags.BoolVarP(&request.Replace, "force", "f", false, "replace the report if it exists")
	flags.DurationVar(&request.Watch.Timeout, "timeout", 0, "after this `TIME`, take every stack and kill the program")
	flags.StringArrayVar(&request.Watch.Symbols.Directories, "symbols", nil, "look for debug files in this `DIRECTORY` too; may be repeated")
}

func (f *programFlags) program(verb string, command []string) (program launch.Program, err error) {
	if len(command) == 0 {
		return program, fmt.Errorf("name a program to run: gpuscope %s -- PROGRAM", verb)
	}
	program = launch.Program{Command: command, Environment: os.Environ()}
	if program.Directory, err = filepath.Abs(f.directory); err != nil {
		return program, err
	}
	if info, err := os.Stat(program.Directory); err != nil || !info.IsDir() {
		return program, fmt.Errorf("--cwd %s is not a directory", f.directory)
	}
	if f.directory != "." {
		program.Environment.Set("PWD", program.Directory)
	}
	for _, variable := range f.variables {
		name, value, found := strings.Cut(variable, "=")
		if !found || name == "" {
			return program, fmt.Errorf("--env takes NAME=VALUE, not %q", variable)
		}
		program.Environment.Set(name, value)
	}
	return program, nil
}

// completeLaunch checks the flags of declareLaunch, and fills in the program.
func (f *programFlags) completeLaunch(request *capture.Launch, verb string, command []string) (err error) {
	if request.Program, err = f.program(verb, command); err == nil && request.Watch.Timeout < 0 {
		err = errors.New("--timeout cannot be negative")
	}
	return err
}

// conclude prints what follows a run, and gives the command's status.
func conclude(outcome capture.Outcome, err error, quiet bool) error {
	if notStarted, ok := errors.AsType[*launch.Error](err); ok {
		return &exit{notStarted.Status, err}
	}
	if err == nil {
		err = summarise(os.Stderr, outcome.Report, quiet)
	}
	// A program's failure matters more to its caller than gpuscope's.
	switch {
	case outcome.Exit != nil && outcome.Exit.Code != 0:
		return &exit{outcome.Exit.Code, err}
	case err != nil:
		return &exit{statusOwnFailure, err}
	}
	return nil
}
