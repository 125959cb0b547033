// Package launch runs a program so that, to it and to whoever started gpuscope, gpuscope is not there.
package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Exit statuses for a program that never ran, as env and the shells give them.
const (
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// Error says why a program could not be started.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Environment is a list of NAME=value entries.
type Environment []string

// Get returns a variable's value, or "".
func (e Environment) Get(name string) string {
	for _, entry := range e {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// Set gives a variable a value.
func (e *Environment) Set(name, value string) {
	*e = append(slices.DeleteFunc(slices.Clone(*e), func(entry string) bool { return strings.HasPrefix(entry, name+"=") }), name+"="+value)
}

// Program is what to run.
type Program struct {
	Command     []string
	Directory   string // absolute
	Environment Environment
	// Stdout and Stderr are nil for gpuscope's own.
	Stdout, Stderr *os.File
}

// Find returns the path of the executable, as a shell in the program's directory and environment would.
func (p *Program) Find() (string, error) {
	name := p.Command[0]
	candidates := []string{name}
	if filepath.Base(name) == name {
		candidates = nil
		for _, directory := range filepath.SplitList(p.searchPath()) {
			candidates = append(candidates, filepath.Join(directory, name))
		}
	}
	failure := &Error{StatusNotFound, fmt.Sprintf("%s: no such program; check its name and PATH", name)}
	for _, candidate := range candidates {
		if !filepath.IsAbs(candidate) {
			candidate = p.Directory + string(os.PathSeparator) + candidate // Join would resolve ".." past links
		}
		path, err := exec.LookPath(candidate)
		if err == nil {
			return path, nil
		}
		if _, missing := os.Stat(candidate); !errors.Is(missing, fs.ErrNotExist) && len(candidates) == 1 || missing == nil {
			failure = &Error{StatusCannotRun, fmt.Sprintf("%s cannot be run: %v; it must be an executable file (chmod +x)", name, errors.Unwrap(err))}
		}
	}
	if _, err := os.Stat(filepath.Join(p.Directory, name)); err == nil && failure.Status == StatusNotFound {
		failure.Message = fmt.Sprintf("%s is not on PATH; to run the one in this directory, write ./%[1]s", name)
	}
	return "", failure
}
