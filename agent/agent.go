// Package agent carries the C library that runs inside a traced program, and builds it on demand.
package agent

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

//go:embed abi.h core cuda nvtx opencl probe
var source embed.FS

//go:embed prebuilt
var prebuilt embed.FS

// Part is one thing that is built from the source.
type Part struct {
	name, suffix string
	directories  []string
	flags        []string
}

// Library is the agent, and Probe an empty program in which to try other people's libraries.
var (
	Library = Part{"agent", librarySuffix, []string{"core", "cuda", "nvtx", "opencl"}, libraryFlags}
	Probe   = Part{name: "probe", directories: []string{"probe"}}
)

// FileName changes whenever the source does, so a stale file is never picked up.
func (p Part) FileName() string {
	digest := sha256.New()
	fmt.Fprintln(digest, p.flags)
	// Reading an embedded file cannot fail.
	_ = fs.WalkDir(source, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := source.ReadFile(path)
		fmt.Fprintln(digest, path, len(content))
		digest.Write(content)
		return nil
	})
	return fmt.Sprintf("gpuscope-%s-%s-%s%s", p.name, runtime.GOARCH, hex.EncodeToString(digest.Sum(nil)[:8]), p.suffix)
}

// Install returns the path of the part in the user's cache, and puts it there first if need be.
// It calls compiling before it starts a compiler. Any number of processes may call it at once.
func (p Part) Install(compiling func()) (string, error) {
	directory, err := cacheDirectory()
	if err != nil {
		return "", err
	}
	name := p.FileName()
	path := filepath.Join(directory, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}

	work, err := os.MkdirTemp(directory, "build-")
	if err != nil {
		return "", fmt.Errorf("cannot store the agent: %w; set XDG_CACHE_HOME to a writable directory", err)
	}
	defer os.RemoveAll(work)
	fresh := filepath.Join(work, name)
	if library, missing := prebuilt.ReadFile("prebuilt/" + name); missing == nil {
		err = os.WriteFile(fresh, library, 0o700)
	} else {
		compiling()
		err = p.Compile(fresh)
	}
	if err != nil {
		return "", err
	}
	return path, os.Rename(fresh, path)
}
