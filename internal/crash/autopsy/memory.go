package autopsy

import (
	"encoding/binary"
	"math"
	"sort"

	"github.com/gpuscope/gpuscope/internal/crash/symbols"
)

const (
	pageBytes   = 4096
	cachedPages = 4096
)

// memory reads a process a page at a time.
type memory struct {
	*Snapshot
	pages map[uint64][]byte
}

func (m *memory) mappingAt(address uint64) Mapping {
	if at := sort.Search(len(m.Mappings), func(i int) bool { return m.Mappings[i].End > address }); at < len(m.Mappings) && m.Mappings[at].Start <= address {
		return m.Mappings[at]
	}
	return Mapping{}
}

func (m *memory) IsCode(address uint64) bool { return m.mappingAt(address).Executable }

// Read returns as many of the bytes as can be read.
func (m *memory) Read(address uint64, size int) (content []byte) {
	for len(content) < size && address <= math.MaxInt64 {
		first := address &^ (pageBytes - 1)
		page, known := m.pages[first]
		if !known {
			if len(m.pages) >= cachedPages {
				clear(m.pages)
			}
			page = make([]byte, pageBytes)
			length, _ := m.Memory.ReadAt(page, int64(first)) // a short page says as much
			page, m.pages[first] = page[:length], page[:length]
		}
		rest := page[min(int(address-first), len(page)):]
		if len(rest) == 0 {
			break
		}
		content, address = append(content, rest[:min(len(rest), size-len(content))]...), address+uint64(len(rest))
	}
	return content
}

func (m *memory) Word(address uint64) (uint64, bool) {
	if content := m.Read(address, 8); len(content) == 8 {
		return binary.LittleEndian.Uint64(content), true
	}
	return 0, false
}

// pointer is 0 where nothing can be read.
func (m *memory) pointer(address uint64) uint64 {
	word, _ := m.Word(address)
	return word
}

func (m *memory) text(address uint64) string { return symbols.CString(m.Read(address, pageBytes)) }
