package unwind

import "fmt"

var binaryOperations = map[uint64]func(a, b uint64) uint64{
	0x1a: func(a, b uint64) uint64 { return a & b },
	0x1c: func(a, b uint64) uint64 { return a - b },
	0x1e: func(a, b uint64) uint64 { return a * b },
	0x21: func(a, b uint64) uint64 { return a | b },
	0x22: func(a, b uint64) uint64 { return a + b },
	0x24: func(a, b uint64) uint64 { return a << b },
	0x25: func(a, b uint64) uint64 { return a >> b },
	0x2a: func(a, b uint64) uint64 { return map[bool]uint64{true: 1}[int64(a) >= int64(b)] },
}

// evaluate runs the DWARF expressions that signal frames, PLTs and realigned stacks use (DWARF 5, 2.5).
func (w *walker) evaluate(expression []byte, registers *Registers, stack ...uint64) uint64 {
	for c := (cursor{bytes: expression}); len(c.bytes) > 0; {
		opcode, top := c.unsigned(1), len(stack)-1
		switch {
		case opcode == 0x06: // deref
			stack[top] = w.word(stack[top])
		case opcode >= 0x08 && opcode <= 0x0f && opcode%2 == 0: // const1u to const8u
			stack = append(stack, c.unsigned(1<<((opcode-0x08)/2)))
		case opcode >= 0x08 && opcode <= 0x0f: // const1s to const8s
			stack = append(stack, uint64(c.signed(1<<((opcode-0x08)/2))))
		case opcode == 0x10: // constu
			stack = append(stack, c.uleb())
		case opcode == 0x11: // consts
			stack = append(stack, uint64(c.sleb()))
		case opcode == 0x13: // drop
			stack = stack[:top]
		case opcode == 0x23: // plus_uconst
			stack[top] += c.uleb()
		case opcode >= 0x30 && opcode < 0x50: // lit
			stack = append(stack, opcode-0x30)
		case opcode >= 0x70 && opcode < 0x70+RegisterCount: // breg
			stack = append(stack, registers[opcode-0x70]+uint64(c.sleb()))
		case binaryOperations[opcode] != nil:
			stack = append(stack[:top-1], binaryOperations[opcode](stack[top-1], stack[top]))
		default:
			panic(fmt.Sprintf("DWARF operation %#x", opcode))
		}
	}
	return stack[len(stack)-1]
}
