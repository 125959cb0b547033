package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

type symbol struct {
	name        []byte // runs on past its NUL
	info        byte
	value, size uint64
}

// symbols yields the defined ones. elf.File.Symbols would make a string of each of a million names.
func (o *Object) symbols() iter.Seq[symbol] {
	return func(yield func(symbol) bool) {
		for _, section := range o.Sections {
			if section.Type != elf.SHT_SYMTAB && section.Type != elf.SHT_DYNSYM || int(section.Link) >= len(o.Sections) {
				continue
			}
			names := o.Bytes(o.Sections[section.Link])
			for entries := o.Bytes(section); len(entries) >= elf.Sym64Size; entries = entries[elf.Sym64Size:] {
				name, defined := int(binary.LittleEndian.Uint32(entries)), binary.LittleEndian.Uint16(entries[6:]) != 0
				if defined && name < len(names) && !yield(symbol{names[name:], entries[4], binary.LittleEndian.Uint64(entries[8:]), binary.LittleEndian.Uint64(entries[16:])}) {
					return
				}
			}
		}
	}
}

// Lookup returns the address and size of a symbol that the object defines.
func (o *Object) Lookup(name string) (address, size uint64, found bool) {
	wanted := append([]byte(name), 0)
	for s := range o.symbols() {
		if bytes.HasPrefix(s.name, wanted) {
			return s.value, s.size, true
		}
	}
	return 0, 0, false
}

// nameFunctions fills in the names that are missing, for sorted addresses. An address outside every symbol
// stays nameless: the nearest export of a stripped driver would be a lie.
func (o *Object) nameFunctions(addresses []uint64, names []string) {
	ranks := make([]int, len(addresses))
	for s := range o.symbols() {
		if kind := elf.ST_TYPE(s.info); kind != elf.STT_FUNC && kind != elf.STT_GNU_IFUNC {
			continue
		}
		at, _ := slices.BinarySearch(addresses, s.value)
		for ; at < len(addresses) && addresses[at]-s.value < s.size; at++ {
			name, _, _ := strings.Cut(CString(s.name), "@")
			// Of aliases, the plainest name is the one that people know. Of nested symbols, the innermost.
			rank := 1<<40 - int(min(s.size, 1<<30))<<8 - min(len(name)-len(strings.TrimLeft(name, "_")), 7)<<4 - min(len(name)/4, 15)
			if names[at] == "" || ranks[at] != 0 && rank > ranks[at] {
				names[at], ranks[at] = name, rank
			}
		}
	}
}

// Demangle gives a function's name as its author wrote it, without its parameters.
func Demangle(name string) string {
	if plain, err := demangle.ToString(name, demangle.NoParams, demangle.NoClones, demangle.MaxLength(12)); err == nil {
		return plain
	}
	// The compiler's copies and parts of a C function are named f.cold, f.part.0 and so on.
	for _, suffix := range []string{".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm."} {
		name, _, _ = strings.Cut(name, suffix)
	}
	return name
}

// FunctionAt returns the smallest function that holds an address, and its start.
func (o *Object) FunctionAt(address uint64) (name string, start uint64) {
	var best symbol
	for s := range o.symbols() {
		if elf.ST_TYPE(s.info) == elf.STT_FUNC && address-s.value < s.size && (best.size == 0 || s.size < best.size) {
			best = s
		}
	}
	// A device function that was not inlined is named $KERNEL$FUNCTION.
	name = CString(best.name)
	return Demangle(name[strings.LastIndexByte(name, '$')+1:]), best.value
}
