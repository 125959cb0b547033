package unwind

// Finds a function's entry in .eh_frame, which the Linux Standard Base specifies under "Exception Frames".

import (
	"debug/elf"
	"encoding/binary"
	"sort"

	"github.com/gpuscope/gpuscope/internal/crash/symbols"
)

// entry is an FDE with what it takes from its CIE.
type entry struct {
	start, end        uint64
	codeFactor        uint64
	dataFactor        int64
	encoding          byte
	isSignalFrame     bool
	prologue, program cursor
}

// record returns the body of the CIE or FDE at an address.
func record(object *symbols.Object, address uint64) cursor {
	c := cursor{object.From(address), address}
	return c.take(c.unsigned(4))
}

// readEntry reports false for a CIE.
func readEntry(object *symbols.Object, fde cursor) (e entry, ok bool) {
	here := fde.address
	back := fde.unsigned(4)
	if back == 0 {
		return e, false
	}
	cie := record(object, here-back)
	cie.take(5) // its id and version
	augmentation := cie.text()
	e.codeFactor, e.dataFactor = cie.uleb(), cie.sleb()
	cie.uleb() // the column of the return address, which is always the same
	var extras cursor
	for _, letter := range augmentation {
		switch letter {
		case 'z':
			extras = cie.take(cie.uleb())
		case 'R':
			e.encoding = byte(extras.unsigned(1))
		case 'P':
			extras.pointer(byte(extras.unsigned(1)))
		case 'L':
			extras.take(1)
		case 'S':
			e.isSignalFrame = true
		}
	}
	e.start = fde.pointer(e.encoding)
	e.end = e.start + fde.pointer(e.encoding&0x0f)
	if augmentation != "" {
		fde.take(fde.uleb())
	}
	e.prologue, e.program = cie, fde
	return e, true
}

func findEntry(object *symbols.Object, address uint64) (entry, bool) {
	const pairOfOffsets = 0x3b // DW_EH_PE_datarel | DW_EH_PE_sdata4
	segment := object.Segment(elf.PT_GNU_EH_FRAME)
	if segment == nil {
		return scanForEntry(object, address)
	}
	index := cursor{object.From(segment.Vaddr), segment.Vaddr}
	encodings := index.take(4).bytes
	if encodings[3] != pairOfOffsets {
		return scanForEntry(object, address)
	}
	index.pointer(encodings[1])
	count := int(index.pointer(encodings[2]))
	field := func(i int) uint64 {
		return segment.Vaddr + uint64(int32(binary.LittleEndian.Uint32(index.bytes[4*i:])))
	}
	after := sort.Search(count, func(i int) bool { return field(2*i) > address })
	if after == 0 {
		return entry{}, false
	}
	e, ok := readEntry(object, record(object, field(2*after-1)))
	return e, ok && address < e.end
}

// scanForEntry is for static programs, which have no index.
func scanForEntry(object *symbols.Object, address uint64) (entry, bool) {
	section := object.Section(".eh_frame")
	if section == nil {
		return entry{}, false
	}
	for all := (cursor{object.Bytes(section), section.Addr}); len(all.bytes) >= 4; {
		body := all.take(all.unsigned(4))
		if len(body.bytes) == 0 {
			continue
		}
		if e, ok := readEntry(object, body); ok && address >= e.start && address < e.end {
			return e, true
		}
	}
	return entry{}, false
}
