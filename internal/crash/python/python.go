// Package python reads the stacks of a CPython process from outside.
package python

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/gpuscope/gpuscope/report"
)

// Memory is a process's. Read returns as many of the bytes as there are.
type Memory interface {
	Read(address uint64, size int) []byte
}

// layouts has a line for each version, from scripts/python-layout.c.
//
//go:embed layouts.txt
var layouts string

// reader holds the offsets of the fields that it follows.
type reader struct {
	Memory
	minor                                          int
	firstInterpreter, nextInterpreter              uint64
	firstThread, nextThread, threadID              uint64
	frame, frameInCFrame                           uint64
	previous, code, instruction, owner             uint64
	file, name, firstLine, lineTable, instructions uint64
	asciiText, otherText                           uint64
}

// Lists in a damaged process may be circles.
const mostThreads, mostFrames = 10000, 200

// Stacks gives each thread's frames, innermost first, by its pthread_t. It knows Python 3.10 to 3.14.
func Stacks(memory Memory, runtime uint64, minor int) map[uint64][]report.StackFrame {
	r := reader{Memory: memory}
	for line := range strings.Lines(layouts) {
		_, err := fmt.Sscan(line, &r.minor, &r.firstInterpreter, &r.nextInterpreter, &r.firstThread, &r.nextThread, &r.threadID, &r.frame, &r.frameInCFrame,
			&r.previous, &r.code, &r.instruction, &r.owner, &r.file, &r.name, &r.firstLine, &r.lineTable, &r.instructions, &r.asciiText, &r.otherText)
		if err == nil && r.minor == minor {
			return r.stacks(runtime)
		}
	}
	return nil
}

func (r *reader) number(address uint64, size int) uint64 {
	var word [8]byte
	copy(word[:], r.Read(address, size))
	return binary.LittleEndian.Uint64(word[:])
}

func (r *reader) pointer(address uint64) uint64 { return r.number(address, 8) }

func (r *reader) stacks(runtime uint64) map[uint64][]report.StackFrame {
	// From 3.13 the runtime begins with a table of offsets, and these two move with the build's options.
	const nextInTable, threadsInTable = 64, 72
	if r.minor >= 13 {
		r.nextInterpreter, r.firstThread = r.pointer(runtime+nextInTable), r.pointer(runtime+threadsInTable)
	}
	stacks, budget := map[uint64][]report.StackFrame{}, mostThreads
	for interpreter := r.pointer(runtime + r.firstInterpreter); interpreter != 0 && budget > 0; interpreter = r.pointer(interpreter + r.nextInterpreter) {
		budget--
		for thread := r.pointer(interpreter + r.firstThread); thread != 0 && budget > 0; thread = r.pointer(thread + r.nextThread) {
			budget--
			if frames := r.frames(thread); len(frames) > 0 {
				stacks[r.pointer(thread+r.threadID)] = frames
			}
		}
	}
	return stacks
}

func (r *reader) frames(thread uint64) (frames []report.StackFrame) {
	const ownedByC, referenceTags = 3, 3
	frame := r.pointer(thread + r.frame)
	if r.minor == 11 || r.minor == 12 {
		frame = r.pointer(frame + r.frameInCFrame)
	}
	for depth := 0; frame != 0 && depth < mostFrames; depth, frame = depth+1, r.pointer(frame+r.previous) {
		if r.minor >= 12 && r.number(frame+r.owner, 1) >= ownedByC {
			continue
		}
		code := r.pointer(frame+r.code) &^ referenceTags
		name := r.text(r.pointer(code + r.name))
		if name == "" {
			break
		}
		line := int(int32(r.number(code+r.firstLine, 4)))
		if table := r.bytes(r.pointer(code + r.lineTable)); r.minor == 10 {
			line += linesBefore310(table, 2*int(int32(r.number(frame+r.instruction, 4))))
		} else {
			line += linesBefore(table, int(r.pointer(frame+r.instruction)-code-r.instructions)/2)
		}
		frames = append(frames, report.StackFrame{Function: name, File: r.text(r.pointer(code + r.file)), Line: line})
	}
	return frames
}

// Where objects of variable size keep their length, and a bytes its content and a str its flags.
const lengthField, afterHash = 16, 32

func (r *reader) bytes(object uint64) []byte {
	return r.Read(object+afterHash, int(min(r.pointer(object+lengthField), 1<<20)))
}

func (r *reader) text(object uint64) string {
	const compact, ascii, longest = 1 << 5, 1 << 6, 4096
	flags, length := r.number(object+afterHash, 1), r.pointer(object+lengthField)
	if flags&compact == 0 || length > longest {
		return ""
	}
	if flags&ascii != 0 {
		return string(r.Read(object+r.asciiText, int(length)))
	}
	width, letters := flags>>2&7, make([]rune, length)
	for i := range letters {
		letters[i] = rune(r.number(object+r.otherText+uint64(i)*width, int(width)))
	}
	return string(letters)
}
