// Package elfcore reads the core files that Linux and gdb write for x86-64 processes, as in core(5).
package elfcore

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/gpuscope/gpuscope/internal/crash/autopsy"
	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

// Types of note, and places in them.
const (
	noteStatus, noteProcess, noteAuxiliary, noteSignal, noteFiles = 1, 3, 6, 0x53494749, 0x46494c45

	statusSignal, statusThread, statusRegisters = 12, 32, 112
	processID                                   = 24
)

// Read returns the process, which is valid while the file is. Of a cut core, it has what is there.
func Read(file []byte) (*autopsy.Snapshot, error) {
	core, err := symbols.Parse(file)
	if err != nil {
		return nil, fmt.Errorf("it is a core file whose headers cannot be read: %w", err)
	}
	if core.Machine != elf.EM_X86_64 {
		return nil, errors.New("it is the core of a process that is not x86-64; open it with gdb")
	}
	content := &memory{core: core}
	snapshot := &autopsy.Snapshot{Kind: report.Crash, Memory: content}
	for _, segment := range core.Progs {
		if segment.Type == elf.PT_LOAD {
			content.segments = append(content.segments, segment)
			snapshot.Mappings = append(snapshot.Mappings, autopsy.Mapping{Start: segment.Vaddr, End: segment.Vaddr + segment.Memsz,
				Readable: segment.Flags&elf.PF_R != 0, Writable: segment.Flags&elf.PF_W != 0, Executable: segment.Flags&elf.PF_X != 0})
		}
	}
	slices.SortFunc(content.segments, func(a, b *elf.Prog) int { return cmp.Compare(a.Vaddr, b.Vaddr) })
	if notes := core.Segment(elf.PT_NOTE); notes != nil {
		for note := range symbols.Notes(core.Slice(notes.Off, notes.Filesz)) {
			_ = symbols.Contain(func() error { return readNote(snapshot, note) }) // the other notes may be whole
		}
	}
	if len(snapshot.Threads) == 0 {
		return nil, errors.New("it is a core file, but ends before its list of threads; raise the limit on its size (ulimit -c unlimited)")
	}
	slices.SortFunc(snapshot.Mappings, func(a, b autopsy.Mapping) int { return cmp.Compare(a.Start, b.Start) })
	if !autopsy.DumpsCore(int(snapshot.Signal.Number)) {
		snapshot.Kind, snapshot.Reason, snapshot.Signal = report.Hang, "core", autopsy.Signal{}
	}
	snapshot.Environment = environment(snapshot)
	for _, mapping := range snapshot.Mappings {
		if headers := snapshot.AuxiliaryValue(autopsy.AuxProgramHeaders); headers >= mapping.Start && headers < mapping.End {
			snapshot.Executable = mapping.Path
		}
	}
	return snapshot, nil
}

func readNote(snapshot *autopsy.Snapshot, note symbols.Note) error {
	content := slices.Clip(note.Content)
	switch {
	case note.Owner != "CORE":
	case note.Type == noteStatus:
		thread := autopsy.Thread{ID: binary.LittleEndian.Uint32(content[statusThread:]), Registers: new([27]uint64)}
		if _, err := binary.Decode(content[statusRegisters:], binary.LittleEndian, thread.Registers); err != nil {
			return err
		}
		if snapshot.Threads = append(snapshot.Threads, thread); len(snapshot.Threads) == 1 {
			snapshot.Signal.Number = int32(binary.LittleEndian.Uint16(content[statusSignal:]))
		}
	case note.Type == noteProcess:
		snapshot.Process = binary.LittleEndian.Uint32(content[processID:])
	case note.Type == noteSignal && len(snapshot.Threads) <= 1:
		snapshot.Signal = autopsy.ParseSignal(content)
	case note.Type == noteAuxiliary:
		snapshot.Auxiliary = content
	case note.Type == noteFiles:
		readFiles(snapshot, content)
	}
	return nil
}

// readFiles names the mappings. gdb leaves the unchanged ones, which are code and constants, out of the segments.
func readFiles(snapshot *autopsy.Snapshot, content []byte) {
	word := func(i uint64) uint64 { return binary.LittleEndian.Uint64(content[8*i:]) }
	count, pageBytes := word(0), word(1)
	known := map[uint64]int{}
	for i, mapping := range snapshot.Mappings {
		known[mapping.Start] = i
	}
	for i, path := range strings.Split(string(content[16+24*count:]), "\x00")[:count] {
		entry := 2 + 3*uint64(i)
		at, dumped := known[word(entry)]
		if !dumped {
			at, snapshot.Mappings = len(snapshot.Mappings), append(snapshot.Mappings, autopsy.Mapping{Start: word(entry), End: word(entry + 1), Readable: true, Executable: true})
		}
		snapshot.Mappings[at].Path, snapshot.Mappings[at].Offset = path, word(entry+2)*pageBytes
	}
}

// environment reads the strings that lie just under the program's name, at the top of the first stack.
func environment(snapshot *autopsy.Snapshot) (entries []string) {
	const most = 1 << 20
	name := snapshot.AuxiliaryValue(autopsy.AuxProgramName)
	for _, mapping := range snapshot.Mappings {
		if name > mapping.Start && name < mapping.End {
			content := make([]byte, min(name-mapping.Start, most))
			length, _ := snapshot.Memory.ReadAt(content, int64(name)-int64(len(content))) // a cut core has none
			for _, entry := range slices.Backward(bytes.Split(content[:max(length-1, 0)], []byte{0})) {
				if !bytes.Contains(entry, []byte("=")) {
					break
				}
				entries = append(entries, string(entry))
			}
		}
	}
	return entries
}

type memory struct {
	core     *symbols.Object
	segments []*elf.Prog // by address
}

// ReadAt stays within one segment.
func (m *memory) ReadAt(into []byte, address int64) (int, error) {
	length := 0
	if after := sort.Search(len(m.segments), func(i int) bool { return m.segments[i].Vaddr > uint64(address) }); after > 0 {
		if segment := m.segments[after-1]; uint64(address)-segment.Vaddr < segment.Filesz {
			length = copy(into, m.core.Slice(segment.Off+uint64(address)-segment.Vaddr, segment.Vaddr+segment.Filesz-uint64(address)))
		}
	}
	if length < len(into) {
		return length, io.EOF
	}
	return length, nil
}
