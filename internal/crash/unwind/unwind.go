// Package unwind walks x86-64 stacks by their unwind tables, with no need for frame pointers.
//
// It never scans a stack for things that look like return addresses: where the sure frames end, it stops
// and says why. It looks entries up through each file's index, where Delve's package would first parse
// all of PyTorch's half a million.
package unwind

import (
	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

// Registers are by their DWARF numbers.
type Registers [RegisterCount]uint64

// Some of the DWARF numbers.
const (
	RSI           = 4
	RDI           = 5
	FP            = 6
	SP            = 7
	PC            = 16
	RegisterCount = 17
)

// Names are by DWARF number.
var Names = [RegisterCount]string{"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip"}

// Preserved lists the registers that a call keeps, and so can be trusted in outer frames.
var Preserved = []int{3, FP, 12, 13, 14, 15}

// FromKernel takes the words of Linux's user_regs_struct. The thread pointer is fs_base.
func FromKernel(words *[27]uint64) (registers Registers, threadPointer uint64) {
	for number, word := range [RegisterCount]int{10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16} {
		registers[number] = words[word]
	}
	return registers, words[21]
}

// Process is what a stack is in.
type Process interface {
	Word(address uint64) (uint64, bool)
	IsCode(address uint64) bool
	// ObjectAt gives nil where there is no file, and otherwise what to take off the file's addresses.
	ObjectAt(address uint64) (object *symbols.Object, bias uint64)
}

// Frame is one activation.
type Frame struct {
	Registers Registers
	Found     string
	// IsExact is set where the program counter is the instruction in progress, and not a return address.
	IsExact     bool
	Interrupted bool
	Skipped     int // frames between this and the next
}

// Inside is an address within the instruction in progress. A return address may be past its function's end.
func (f *Frame) Inside() uint64 {
	if f.IsExact {
		return f.Registers[PC]
	}
	return f.Registers[PC] - 1
}

// Of a deep stack, the innermost and the outermost frames are kept.
const innermost, outermost, deepest = 160, 40, 1 << 20

// Walker walks the stacks of one process.
type Walker struct {
	Process Process
	known   map[uint64]*rules
}

type walker struct {
	*Walker
	unreadable bool
}

// Walk returns a thread's frames, and why they stop short if they do.
func (w *Walker) Walk(registers Registers) (frames []Frame, cut string) {
	if w.known == nil {
		w.known = map[uint64]*rules{}
	}
	frame, more := Frame{Registers: registers, Found: report.FoundInRegisters, IsExact: true}, true
	for depth := 0; more && depth < deepest; depth++ {
		if len(frames) == innermost+2*outermost {
			frames[innermost-1].Skipped += outermost
			frames = append(frames[:innermost], frames[innermost+outermost:]...)
		}
		frames = append(frames, frame)
		if symbols.Contain(func() error { more, cut = (&walker{Walker: w}).step(&frame); return nil }) != nil {
			return frames, report.CutNoTable
		}
	}
	if more {
		cut = report.CutUnreadable
	}
	return frames, cut
}

func (w *walker) word(address uint64) uint64 {
	word, ok := w.Process.Word(address)
	w.unreadable = w.unreadable || !ok
	return word
}

func (w *walker) rulesAt(address uint64) *rules {
	found, known := w.known[address]
	if !known {
		if object, bias := w.Process.ObjectAt(address); object != nil {
			if entry, ok := findEntry(object, address-bias); ok {
				found = entry.rulesAt(address - bias)
			}
		}
		w.known[address] = found
	}
	return found
}

// step turns a frame into its caller's.
func (w *walker) step(frame *Frame) (more bool, cut string) {
	callee, table := frame.Registers, w.rulesAt(frame.Inside())
	caller, doubt := Frame{Registers: callee}, report.CutDamaged
	switch {
	case table != nil && table.registers[PC].kind == undefined:
		return false, ""
	case table != nil:
		caller = Frame{Registers: w.apply(table, &callee), Found: report.FoundByUnwindTable, IsExact: table.isSignalFrame, Interrupted: table.isSignalFrame}
	case frame.IsExact && w.returnsFromTop(&callee):
		caller.Registers[PC], caller.Registers[SP], caller.Found = w.word(callee[SP]), callee[SP]+8, report.FoundOnStackTop
	case callee[FP] == 0 && frame.Found == report.FoundByFramePointer:
		return false, ""
	default:
		caller.Registers[PC], caller.Registers[FP], caller.Registers[SP] = w.word(callee[FP]+8), w.word(callee[FP]), callee[FP]+16
		caller.Found, doubt = report.FoundByFramePointer, report.CutNoTable
	}
	switch {
	case w.unreadable && table != nil && !w.isSane(table, &callee):
		return false, doubt
	case w.unreadable && table != nil:
		return false, report.CutUnreadable
	case w.unreadable || !caller.Interrupted && (!w.Process.IsCode(caller.Registers[PC]-1) || caller.Registers[SP] < callee[SP] || caller.Registers == callee):
		return false, doubt
	}
	*frame = caller
	return true, ""
}

// returnsFromTop is so after a call through a bad pointer, and in the gap that clone leaves in its table.
func (w *walker) returnsFromTop(registers *Registers) bool {
	top, _ := w.Process.Word(registers[SP])
	object, _ := w.Process.ObjectAt(registers[PC])
	return !w.Process.IsCode(registers[PC]) || object != nil && w.Process.IsCode(top) && w.rulesAt(top-1) != nil
}

// isSane tells a frame whose memory is missing from one that hangs on an overwritten frame pointer.
func (*walker) isSane(table *rules, callee *Registers) bool {
	const largestFrame = 1 << 30
	return table.cfaExpression != nil || callee[table.cfaRegister]-callee[SP] < largestFrame
}

func (w *walker) apply(table *rules, callee *Registers) Registers {
	var cfa uint64
	if table.cfaExpression != nil {
		cfa = w.evaluate(table.cfaExpression, callee)
	} else {
		cfa = callee[table.cfaRegister] + uint64(table.cfaOffset)
	}
	caller := *callee
	caller[SP] = cfa
	for number, r := range table.registers {
		switch r.kind {
		case savedAtOffset:
			caller[number] = w.word(cfa + uint64(r.number))
		case isOffset:
			caller[number] = cfa + uint64(r.number)
		case inRegister:
			caller[number] = callee[r.number]
		case savedAtExpression:
			caller[number] = w.word(w.evaluate(r.expression, callee, cfa))
		case isExpression:
			caller[number] = w.evaluate(r.expression, callee, cfa)
		}
	}
	return caller
}
