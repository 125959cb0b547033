package watch

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gpuscope/gpuscope/internal/crash/symbols"
)

// Why a program goes unwatched.
const (
	forbidden  = "ptrace is not allowed here"
	privileged = "it would lose its privileges under ptrace"
	leakCheck  = "its LeakSanitizer does not work under ptrace"
)

const maxUnwatched = 8

var (
	usesPtrace = regexp.MustCompile(`^(gdb|gdbserver|gdb-multiarch|(cuda-|roc)gdb.*|lldb.*|strace|ltrace|rr|dlv|py-spy|proot|gpuscope)$`)
	sanitizer  = regexp.MustCompile(`lib[al]san\.so|libclang_rt\.[al]san`)
)

func (w *Watcher) noteUnwatched(executable, reason string) {
	if note := fmt.Sprintf("%s was not watched, as %s", filepath.Base(executable), reason); len(w.unwatched) < maxUnwatched && !slices.Contains(w.unwatched, note) {
		w.unwatched = append(w.unwatched, note)
	}
}

// mayWatch notes the reason if it may not.
func (w *Watcher) mayWatch(executable string, environment []string) bool {
	reason, known := w.conflicts[executable]
	if !known && !w.NoPtrace {
		reason = conflictOf(executable)
		w.conflicts[executable] = reason
	}
	switch {
	case w.NoPtrace:
		reason = "--no-ptrace was given"
	case runtime.GOARCH != "amd64":
		reason = "crashes are examined on x86-64 only"
	case reason == "" && slices.ContainsFunc(environment, func(entry string) bool {
		return strings.HasPrefix(entry, "LD_PRELOAD=") && sanitizer.MatchString(entry)
	}):
		reason = leakCheck
	}
	if reason != "" {
		w.noteUnwatched(executable, reason)
	}
	return reason == ""
}

func conflictOf(executable string) string {
	if capabilities, _ := unix.Getxattr(executable, "security.capability", nil); capabilities > 0 {
		return privileged
	}
	if info, err := os.Stat(executable); err == nil && info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 {
		return privileged
	}
	if usesPtrace.MatchString(filepath.Base(executable)) {
		return "it uses ptrace itself"
	}
	object, err := symbols.Open(executable)
	if err != nil {
		return "" // a script
	}
	defer object.Close()
	_, _, addresses := object.Lookup("__asan_init")
	_, _, leaks := object.Lookup("__lsan_init")
	if addresses || leaks || slices.ContainsFunc(object.Dynamic(elf.DT_NEEDED), sanitizer.MatchString) {
		return leakCheck
	}
	return ""
}
