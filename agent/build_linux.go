package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const librarySuffix = ".so"

// The dlsym wrapper needs -O2 for its tail call. -Bsymbolic keeps the agent's references to its own
// wrappers from binding elsewhere, and nodelete keeps its threads' code loaded.
var libraryFlags = []string{
	"-std=gnu11", "-O2", "-D_GNU_SOURCE", "-fPIC", "-shared", "-fvisibility=hidden", "-pthread",
	"-Wl,-Bsymbolic,-z,nodelete",
}

// Compile builds the part at the given path with $CC, or cc.
func (p Part) Compile(output string, extraFlags ...string) error {
	output, err := filepath.Abs(output)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(output), "source-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(work, source); err != nil {
		return err
	}
	var files []string
	for _, directory := range p.directories {
		found, _ := fs.Glob(source, directory+"/*.c") // it fails only for a bad pattern
		files = append(files, found...)
	}

	compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	command := exec.Command(compiler[0], slices.Concat(compiler[1:], p.flags, extraFlags, files, []string{"-o", output, "-ldl"})...)
	command.Dir = work
	said, err := command.CombinedOutput()
	var failed *exec.ExitError
	switch {
	case errors.As(err, &failed):
		return fmt.Errorf("%s could not compile the agent; check that libc's headers are installed (libc6-dev). It said:\n%s", compiler[0], said)
	case err != nil:
		return fmt.Errorf("the agent is compiled on first use, and %w; install gcc or clang, or name one in CC", err)
	}
	return nil
}

// cacheDirectory is the first place that can hold a library to preload. Containers often have no home.
func cacheDirectory() (string, error) {
	candidates := []string{filepath.Join(os.TempDir(), fmt.Sprint("gpuscope-cache-", os.Getuid()))}
	if cache, err := os.UserCacheDir(); err == nil {
		candidates = slices.Insert(candidates, 0, filepath.Join(cache, "gpuscope"))
	}
	for _, directory := range candidates {
		// LD_PRELOAD splits at spaces and colons, and has no quoting.
		if filepath.IsAbs(directory) && !strings.ContainsAny(directory, " :") && os.MkdirAll(directory, 0o700) == nil && isSafe(directory) {
			return directory, nil
		}
	}
	return "", fmt.Errorf("cannot store the agent in %s; set XDG_CACHE_HOME to a directory of your own that allows programs to run and has no space or colon in its path",
		strings.Join(candidates, " or "))
}

// isSafe reports whether only this user can put code in the directory, and code may run from it.
func isSafe(directory string) bool {
	info, err := os.Lstat(directory)
	if err != nil || !info.IsDir() || info.Mode()&0o022 != 0 {
		return false
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	var volume unix.Statfs_t
	return ok && int(owner.Uid) == os.Getuid() && unix.Statfs(directory, &volume) == nil && volume.Flags&unix.ST_NOEXEC == 0
}
