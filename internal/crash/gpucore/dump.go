package gpucore

import (
	"encoding/binary"
	"errors"
	"iter"
)

// Types of section, from cuda-gdb's cudacoredump.h.
const (
	imageSection     = 0x80000007 // a cubin, with the addresses that it ran at
	backtraceSection = 0x80000008
	deviceTable      = 0x80000009
	processorTable   = 0x8000000b
	gridTable        = 0x8000000c
	laneTable        = 0x8000000f
)

// dump reads section headers where they lie. A busy GPU's dump has a million, which debug/elf would copy.
type dump struct {
	content, headers []byte
}

const headerBytes = 64

func open(content []byte) (*dump, error) {
	start, count := long(content, 40), uint64(binary.LittleEndian.Uint16(content[60:]))
	if start > 0 && start+headerBytes <= uint64(len(content)) && count == 0 {
		count = long(content[start:], 32)
	}
	if start == 0 || start >= uint64(len(content)) || count == 0 {
		return nil, errors.New("it is a GPU core dump that was cut before its list of sections; check that its disk had room")
	}
	return &dump{content, content[start:][:min(count, (uint64(len(content))-start)/headerBytes)*headerBytes]}, nil
}

// word and long give 0 for a field that an older driver's entries lack.
func word(entry []byte, offset int) uint32 {
	if offset+4 > len(entry) {
		return 0
	}
	return binary.LittleEndian.Uint32(entry[offset:])
}

func long(entry []byte, offset int) uint64 {
	return uint64(word(entry, offset)) | uint64(word(entry, offset+4))<<32
}

func triple(entry []byte, offset int) *[3]uint32 {
	return &[3]uint32{word(entry, offset), word(entry, offset+4), word(entry, offset+8)}
}

// section hangs under one entry of another: a warp's lanes under that warp, and so on up to a device.
type section struct {
	number, parent, placeInParent int
	content                       []byte
	entryBytes                    int
}

func (d *dump) section(number int) section {
	header := d.headers[number*headerBytes:]
	content := d.content[min(long(header, 24), uint64(len(d.content))):]
	return section{number, int(word(header, 40)), int(word(header, 44)), content[:min(long(header, 32), uint64(len(content)))], int(long(header, 56))}
}

func (d *dump) sections(kind uint32) iter.Seq[section] {
	return func(yield func(section) bool) {
		for number := range len(d.headers) / headerBytes {
			if word(d.headers[number*headerBytes:], 4) == kind && !yield(d.section(number)) {
				return
			}
		}
	}
}

// above returns the entry that a section hangs under, and that entry's section.
func (d *dump) above(s section) ([]byte, section) {
	parent := d.section(s.parent)
	return parent.content[s.placeInParent*parent.entryBytes:][:parent.entryBytes], parent
}

func (s section) entries() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i := 0; s.entryBytes > 0 && i < len(s.content)/s.entryBytes && yield(i, s.content[i*s.entryBytes:][:s.entryBytes]); {
			i++
		}
	}
}
