// Package crash reads the dumps that a crash leaves behind. Its packages do the parts.
package crash

import (
	"debug/elf"
	"errors"

	"github.com/gpuscope/gpuscope/internal/crash/autopsy"
	"github.com/gpuscope/gpuscope/internal/crash/elfcore"
	"github.com/gpuscope/gpuscope/internal/crash/gpucore"
	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

// ErrNotDump means that a file is something else, or cannot be opened.
var ErrNotDump = errors.New("it is not a dump")

// ReadDump reads a process's core or a GPU's.
func ReadDump(path string, finder *symbols.Finder) ([]report.Incident, error) {
	content, err := symbols.Map(path)
	if err != nil {
		return nil, ErrNotDump
	}
	defer content.Unmap() //nolint:errcheck // it fails only for a bad address
	if gpucore.Is(content) {
		return gpucore.Read(content)
	}
	const typeField = 16
	if len(content) <= typeField || string(content[:len(elf.ELFMAG)]) != elf.ELFMAG || elf.Type(content[typeField]) != elf.ET_CORE {
		return nil, ErrNotDump
	}
	snapshot, err := elfcore.Read(content)
	if err != nil {
		return nil, err
	}
	return []report.Incident{autopsy.Examine(snapshot).Conclude(finder)}, nil
}
