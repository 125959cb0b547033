package symbols

import (
	"encoding/binary"
	"iter"
)

// Note is an entry of a note section or segment.
type Note struct {
	Owner   string
	Type    uint32
	Content []byte
}

// Notes yields the whole notes of a section.
func Notes(section []byte) iter.Seq[Note] {
	const header = 12
	return func(yield func(Note) bool) {
		for len(section) >= header {
			word := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(section[4*i:])) }
			start := header + (word(0)+3)&^3
			end := start + word(1)
			if end > uint64(len(section)) || !yield(Note{CString(section[header:start]), uint32(word(2)), section[start:end]}) {
				return
			}
			section = section[min((end+3)&^3, uint64(len(section))):]
		}
	}
}
