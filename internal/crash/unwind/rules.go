package unwind

// Runs call frame instructions, as in section 6.4.2 of DWARF 5.

import "fmt"

type ruleKind uint8

const (
	unchanged ruleKind = iota
	undefined
	savedAtOffset // from the CFA
	isOffset
	inRegister
	savedAtExpression
	isExpression
)

type rule struct {
	kind       ruleKind
	number     int64
	expression []byte
}

// rules say how to get the caller's registers at one address. The CFA is the caller's stack pointer.
type rules struct {
	cfaRegister   uint64
	cfaOffset     int64
	cfaExpression []byte
	registers     [RegisterCount]rule
	isSignalFrame bool
}

type machine struct {
	rules
	*entry
	initial    rules
	remembered []rules
	location   uint64
}

func (e *entry) rulesAt(address uint64) *rules {
	m := machine{entry: e, location: e.start}
	for program := e.prologue; len(program.bytes) > 0; {
		m.step(&program)
	}
	m.initial = m.rules
	for program := e.program; len(program.bytes) > 0 && m.location <= address; {
		m.step(&program)
	}
	m.rules.isSignalFrame = e.isSignalFrame
	return &m.rules
}

// set passes over the vector registers.
func (m *machine) set(register uint64, r rule) {
	if register < RegisterCount {
		m.registers[register] = r
	}
}

func (m *machine) restore(register uint64) {
	if register < RegisterCount {
		m.registers[register] = m.initial.registers[register]
	}
}

func (m *machine) step(c *cursor) {
	opcode := c.unsigned(1)
	switch operand := opcode & 0x3f; opcode >> 6 {
	case 1: // advance_loc
		m.location += operand * m.codeFactor
	case 2: // offset
		m.set(operand, rule{kind: savedAtOffset, number: int64(c.uleb()) * m.dataFactor})
	case 3: // restore
		m.restore(operand)
	default:
		m.stepExtended(opcode, c)
	}
}

func (m *machine) stepExtended(opcode uint64, c *cursor) {
	switch opcode {
	case 0x00: // nop
	case 0x01: // set_loc
		m.location = c.pointer(m.encoding)
	case 0x02, 0x03, 0x04: // advance_loc1, 2 and 4
		m.location += c.unsigned(1<<(opcode-2)) * m.codeFactor
	case 0x05: // offset_extended
		m.set(c.uleb(), rule{kind: savedAtOffset, number: int64(c.uleb()) * m.dataFactor})
	case 0x06: // restore_extended
		m.restore(c.uleb())
	case 0x07: // undefined
		m.set(c.uleb(), rule{kind: undefined})
	case 0x08: // same_value
		m.set(c.uleb(), rule{})
	case 0x09: // register
		m.set(c.uleb(), rule{kind: inRegister, number: int64(c.uleb())})
	case 0x0a: // remember_state
		m.remembered = append(m.remembered, m.rules)
	case 0x0b: // restore_state
		m.rules, m.remembered = m.remembered[len(m.remembered)-1], m.remembered[:len(m.remembered)-1]
	case 0x0c: // def_cfa
		m.cfaRegister, m.cfaOffset, m.cfaExpression = c.uleb(), int64(c.uleb()), nil
	case 0x0d: // def_cfa_register
		m.cfaRegister, m.cfaExpression = c.uleb(), nil
	case 0x0e: // def_cfa_offset
		m.cfaOffset = int64(c.uleb())
	case 0x0f: // def_cfa_expression
		m.cfaExpression = c.take(c.uleb()).bytes
	case 0x10: // expression
		m.set(c.uleb(), rule{kind: savedAtExpression, expression: c.take(c.uleb()).bytes})
	case 0x11: // offset_extended_sf
		m.set(c.uleb(), rule{kind: savedAtOffset, number: c.sleb() * m.dataFactor})
	case 0x12: // def_cfa_sf
		m.cfaRegister, m.cfaOffset, m.cfaExpression = c.uleb(), c.sleb()*m.dataFactor, nil
	case 0x13: // def_cfa_offset_sf
		m.cfaOffset = c.sleb() * m.dataFactor
	case 0x14: // val_offset
		m.set(c.uleb(), rule{kind: isOffset, number: int64(c.uleb()) * m.dataFactor})
	case 0x15: // val_offset_sf
		m.set(c.uleb(), rule{kind: isOffset, number: c.sleb() * m.dataFactor})
	case 0x16: // val_expression
		m.set(c.uleb(), rule{kind: isExpression, expression: c.take(c.uleb()).bytes})
	case 0x2e: // GNU_args_size
		c.uleb()
	default:
		panic(fmt.Sprintf("call frame instruction %#x", opcode))
	}
}
