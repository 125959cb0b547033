package gpucore

// A cubin's .debug_line is DWARF 2 with one addition, which tells where a function was inlined. With
// -lineinfo there is no .debug_info to say so, and debug/dwarf passes over the addition.

import (
	"bytes"
	"encoding/binary"
	"path"
	"slices"

	"github.com/gpuscope/gpuscope/internal/crash/symbols"
)

type row struct {
	address    uint64
	file, line int
	// caller is the row of the call, counted from 1 in the sequence, if this function was inlined there.
	caller, name int
}

type lineProgram struct {
	*bytes.Buffer
	step, lineBase, lineRange, firstSpecial int
	operands                                []byte
	files                                   []string
	names                                   []byte
}

func (p *lineProgram) unsigned() int {
	value, _ := binary.ReadUvarint(p) // 0 at the end, where the program stops
	return int(value)
}

func (p *lineProgram) signed() int {
	before := p.Len()
	value := p.unsigned()
	spare := max(64-7*(before-p.Len()), 0)
	return value << spare >> spare
}

func (p *lineProgram) text() string {
	return symbols.CString(p.Next(bytes.IndexByte(p.Bytes(), 0) + 1))
}

// placesOf returns an address's places, innermost first. The outermost has no function. It panics on damage.
func placesOf(table, names []byte, address uint64) []symbols.Place {
	for len(table) > 4 {
		unit := table[4:][:binary.LittleEndian.Uint32(table)]
		table = table[4+len(unit):]
		header := unit[6:][:binary.LittleEndian.Uint32(unit[2:])]
		p := readHeader(header, names)
		p.Buffer = bytes.NewBuffer(unit[6+len(header):])
		for p.Len() > 0 {
			if places := p.find(p.sequence(), address); places != nil {
				return places
			}
		}
	}
	return []symbols.Place{{}}
}

func readHeader(header, names []byte) *lineProgram {
	p := &lineProgram{Buffer: bytes.NewBuffer(header[5:]), step: int(header[0]), lineBase: int(int8(header[2])), lineRange: int(header[3]),
		firstSpecial: int(header[4]), files: []string{""}, names: names}
	p.operands = p.Next(p.firstSpecial - 1)
	directories := []string{""}
	for directory := p.text(); directory != ""; directory = p.text() {
		directories = append(directories, directory)
	}
	for file := p.text(); file != ""; file = p.text() {
		if directory, _, _ := p.unsigned(), p.unsigned(), p.unsigned(); !path.IsAbs(file) {
			file = path.Join(directories[directory], file)
		}
		p.files = append(p.files, file)
	}
	if p.Len() >= 4 {
		p.names = names[binary.LittleEndian.Uint32(p.Bytes()):]
	}
	return p
}

// sequence runs the program up to the end of one function.
func (p *lineProgram) sequence() (rows []row) {
	const endSequence, setAddress, inlinedCall = 1, 2, 0x90
	for now := (row{file: 1, line: 1}); p.Len() > 0; {
		switch opcode := int(p.Next(1)[0]); {
		case opcode >= p.firstSpecial:
			now.address += uint64((opcode - p.firstSpecial) / p.lineRange * p.step)
			now.line += p.lineBase + (opcode-p.firstSpecial)%p.lineRange
			rows = append(rows, now)
		case opcode == 0:
			extended := lineProgram{Buffer: bytes.NewBuffer(p.Next(p.unsigned()))}
			switch extended.Next(1)[0] {
			case endSequence:
				return append(rows, now)
			case setAddress:
				now.address = binary.LittleEndian.Uint64(extended.Bytes())
			case inlinedCall:
				now.caller, now.name = extended.unsigned(), extended.unsigned()
			}
		case opcode == 1: // copy
			rows = append(rows, now)
		case opcode == 2: // advance_pc
			now.address += uint64(p.unsigned() * p.step)
		case opcode == 3: // advance_line
			now.line += p.signed()
		case opcode == 4: // set_file
			now.file = p.unsigned()
		case opcode == 8: // const_add_pc
			now.address += uint64((255 - p.firstSpecial) / p.lineRange * p.step)
		case opcode == 9: // fixed_advance_pc
			now.address += uint64(binary.LittleEndian.Uint16(p.Next(2)))
		default:
			for range p.operands[opcode-1] {
				p.unsigned()
			}
		}
	}
	return rows
}

func (p *lineProgram) find(rows []row, address uint64) (places []symbols.Place) {
	at := slices.IndexFunc(rows, func(r row) bool { return r.address > address }) - 1
	for at >= 0 {
		r := rows[at]
		places = append(places, symbols.Place{File: p.files[r.file], Line: r.line})
		if r.caller == 0 || r.caller > at {
			break
		}
		places[len(places)-1].Function, at = symbols.Demangle(symbols.CString(p.names[r.name:])), r.caller-1
	}
	return places
}
