// Package symbols reads ELF files: their unwind tables, and the function, file and line of an address.
//
// A GPU library can be a gigabyte, of which a crash needs a few pages. So files are mapped, never read
// whole, and each table is walked once for all of the addresses wanted.
package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/edsrzf/mmap-go"
)

// Object is an ELF file. Its addresses are the file's own, before any load bias.
type Object struct {
	*elf.File
	Path    string
	content []byte
	mapping mmap.MMap
}

// Map maps a whole file for reading.
func Map(path string) (mmap.MMap, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return mmap.Map(file, mmap.RDONLY, 0)
}

// Open maps an ELF file.
func Open(path string) (*Object, error) {
	mapping, err := Map(path)
	if err != nil {
		return nil, err
	}
	object, err := Parse(mapping)
	if err != nil {
		_ = mapping.Unmap() // the other error says more
		return nil, err
	}
	object.Path, object.mapping = path, mapping
	return object, nil
}

// Parse reads an image that is in memory.
func Parse(content []byte) (object *Object, err error) {
	err = Contain(func() error {
		var header elf.Header64
		if _, err := binary.Decode(content, binary.LittleEndian, &header); err != nil {
			return err
		}
		if header.Ident[elf.EI_CLASS] != byte(elf.ELFCLASS64) || header.Ident[elf.EI_DATA] != byte(elf.ELFDATA2LSB) {
			return errors.New("it is not a 64-bit little-endian ELF file")
		}
		// debug/elf refuses two things that do no harm: the toolkit's version, which cubins had here before
		// CUDA 13, and a list of sections that a cut has taken off the end of a core.
		if header.Version = uint32(elf.EV_CURRENT); header.Type == uint16(elf.ET_CORE) {
			header.Shoff, header.Shnum, header.Shstrndx = 0, 0, 0
		}
		mended, err := binary.Append(nil, binary.LittleEndian, &header)
		if err != nil {
			return err
		}
		file, err := elf.NewFile(overlay{bytes.NewReader(content), mended})
		object = &Object{File: file, content: content}
		return err
	})
	if err != nil {
		return nil, err
	}
	return object, nil
}

// overlay replaces the start of a file.
type overlay struct {
	io.ReaderAt
	start []byte
}

func (o overlay) ReadAt(into []byte, offset int64) (int, error) {
	length, err := o.ReaderAt.ReadAt(into, offset)
	if uint64(offset) < uint64(len(o.start)) {
		copy(into[:length], o.start[offset:])
	}
	return length, err
}

// Close ends the use of the object, and of any bytes that it has given out.
func (o *Object) Close() {
	if o != nil && o.mapping != nil {
		_ = o.mapping.Unmap() // it fails only for a bad address
	}
}

// Contain turns a parser's panic into an error, and so too a fault in a mapped file that has been cut short.
func Contain(parse func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged: %v", cause)
		}
	}()
	return parse()
}

// Slice returns as much of a part of the file as there is.
func (o *Object) Slice(offset, size uint64) []byte {
	rest := o.content[min(offset, uint64(len(o.content))):]
	return rest[:min(size, uint64(len(rest)))]
}

// Bytes returns a section as it lies in the file.
func (o *Object) Bytes(section *elf.Section) []byte {
	if section == nil || section.Type == elf.SHT_NOBITS {
		return nil
	}
	return o.Slice(section.Offset, section.FileSize)
}

// Segment returns the first of a type, or nil.
func (o *Object) Segment(kind elf.ProgType) *elf.Prog {
	if at := slices.IndexFunc(o.Progs, func(segment *elf.Prog) bool { return segment.Type == kind }); at >= 0 {
		return o.Progs[at]
	}
	return nil
}

// From returns what is loaded at an address and after it, up to the end of its segment.
func (o *Object) From(address uint64) []byte {
	for _, segment := range o.Progs {
		if into := address - segment.Vaddr; segment.Type == elf.PT_LOAD && into < segment.Filesz {
			return o.Slice(segment.Off+into, segment.Filesz-into)
		}
	}
	return nil
}

// Base is the address of the file's first byte.
func (o *Object) Base() uint64 {
	if first := o.Segment(elf.PT_LOAD); first != nil {
		return first.Vaddr - first.Off
	}
	return 0
}

// Dynamic returns the strings of a tag, such as DT_NEEDED. A static or damaged file has none.
func (o *Object) Dynamic(tag elf.DynTag) []string {
	values, _ := o.DynString(tag)
	return values
}

// Interpreter is the path of the dynamic loader, or "".
func (o *Object) Interpreter() string {
	if segment := o.Segment(elf.PT_INTERP); segment != nil {
		return CString(o.Slice(segment.Off, segment.Filesz))
	}
	return ""
}

// BuildID is in hexadecimal, or "".
func (o *Object) BuildID() string {
	const buildID = 3
	for note := range Notes(o.Bytes(o.Section(".note.gnu.build-id"))) {
		if note.Owner == "GNU" && note.Type == buildID {
			return hex.EncodeToString(note.Content)
		}
	}
	return ""
}

// CString returns the text before the first NUL.
func CString(content []byte) string {
	text, _, _ := bytes.Cut(content, []byte{0})
	return string(text)
}
