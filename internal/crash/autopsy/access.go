package autopsy

// Linux tells a tracer the address of a page fault but not its direction, and of a protection fault
// neither. Both come from the instruction.

import (
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/gpuscope/gpuscope/internal/crash/unwind"
	"github.com/gpuscope/gpuscope/report"
)

func isCanonical(address uint64) bool { return int64(address<<16)>>16 == int64(address) }

func (c *Case) describeAccess(signal Signal, registers *unwind.Registers) {
	if !signal.isFault() || signal.Number != sigSEGV && signal.Number != sigBUS {
		return
	}
	code := c.codeAt(registers[unwind.PC])
	access, target, known := c.decodeAccess(code, registers, signal.Detail)
	switch hasAddress := signal.Code != fromKernel && signal.Code != againWithout; {
	case hasAddress && signal.Detail == registers[unwind.PC]:
		access, target, known = report.AccessExecute, signal.Detail, true
	case hasAddress:
		target, known = signal.Detail, true
	case signal.Code == againWithout && c.regionOf(target, access, registers[unwind.SP]) == "":
		return // another thread sent it
	}
	if c.incident.Access = access; known {
		c.incident.Target, c.incident.Region = report.HexOf(target), c.regionOf(target, access, registers[unwind.SP])
	}
}

// codeAt turns to the file, as a core leaves code out.
func (c *Case) codeAt(address uint64) []byte {
	const longest = 15
	code := c.Read(address, longest)
	if object, bias := c.ObjectAt(address); len(code) == 0 && object != nil {
		code = object.From(address - bias)
	}
	return code[:min(len(code), longest)]
}

func (c *Case) regionOf(target uint64, access string, stack uint64) string {
	const probed, largestFrame = 64 << 10, 1 << 30
	switch mapping := c.mappingAt(target); {
	case !isCanonical(target):
		return report.RegionNonCanonical
	case !mapping.Readable && (stack-target < probed || target-stack < largestFrame && !c.mappingAt(stack).Writable):
		return report.RegionStackGuard
	case mapping.End == 0:
		return report.RegionUnmapped
	case !mapping.Readable:
		return report.RegionNoAccess
	case !mapping.Writable && access == report.AccessWrite:
		return report.RegionReadOnly
	}
	return ""
}

// vectorStores are the AVX opcodes that write to memory, by opcode map. x86asm does not know AVX.
var vectorStores = map[byte]string{1: "\x11\x13\x17\x29\x2b\x7f\xd6\xe7", 2: "\x2e\x2f\x63\x8a\x8b\x8e\xa0\xa1\xa2\xa3", 3: "\x14\x15\x16\x17\x19\x1b\x1d\x39\x3b"}

func vectorAccess(code []byte) (access string, isVector bool) {
	const prefix66, prefixF3 = 1, 2
	if len(code) < 5 || code[0] != 0xc5 && code[0] != 0xc4 && code[0] != 0x62 {
		return "", false
	}
	opcodeMap, implied, opcode := byte(1), code[1]&3, code[2]
	if code[0] != 0xc5 {
		opcodeMap, implied, opcode = code[1]&7, code[2]&3, code[map[byte]int{0xc4: 3, 0x62: 4}[code[0]]]
	}
	narrows := opcodeMap == 2 && implied == prefixF3 && opcode >= 0x10 && opcode <= 0x35 && opcode&15 <= 5
	if narrows || strings.IndexByte(vectorStores[opcodeMap], opcode) >= 0 || opcodeMap == 1 && implied == prefix66 && opcode == 0x7e {
		return report.AccessWrite, true
	}
	return report.AccessRead, true
}

func (c *Case) decodeAccess(code []byte, registers *unwind.Registers, reported uint64) (access string, target uint64, known bool) {
	if access, isVector := vectorAccess(code); isVector {
		return access, 0, false
	}
	instruction, err := x86asm.Decode(code, 64)
	if err != nil {
		return "", 0, false
	}
	stack, isBranch := registers[unwind.SP], instruction.Op == x86asm.CALL || instruction.Op == x86asm.JMP
	if (instruction.Op == x86asm.CALL || instruction.Op == x86asm.PUSH) && !c.mappingAt(stack-8).Writable {
		return report.AccessWrite, stack - 8, true
	}
	if instruction.Op == x86asm.RET && c.mappingAt(stack).Readable {
		return report.AccessExecute, c.pointer(stack), true
	}
	for place, argument := range instruction.Args {
		switch operand := argument.(type) {
		case x86asm.Reg:
			if isBranch {
				return report.AccessExecute, valueOf(operand, registers), true
			}
		case x86asm.Mem:
			address := valueOf(operand.Base, registers) + valueOf(operand.Index, registers)*uint64(operand.Scale) + uint64(operand.Disp)
			if operand.Base == x86asm.RIP {
				address = registers[unwind.PC] + uint64(instruction.Len) + uint64(int32(operand.Disp))
			}
			if destination, readable := c.Word(address); isBranch && readable {
				return report.AccessExecute, destination, true
			}
			// Of a string instruction's two operands, the one at fault.
			if known && (target == reported || !isCanonical(target)) {
				continue
			}
			if access, target, known = report.AccessRead, address, true; place == 0 && writesFirstOperand(instruction.Op) {
				access = report.AccessWrite
			}
		}
	}
	return access, target, known
}

func writesFirstOperand(op x86asm.Op) bool {
	name := op.String()
	if strings.HasPrefix(name, "F") {
		return strings.Contains(name, "ST") || strings.Contains(name, "SAVE")
	}
	return !slices.Contains(strings.Fields("CMP TEST BT PUSH CALL JMP MUL IMUL DIV IDIV CMPSB CMPSW CMPSD CMPSQ LDMXCSR XRSTOR"), name)
}

func valueOf(register x86asm.Reg, registers *unwind.Registers) uint64 {
	if number := slices.Index(unwind.Names[:], strings.ToLower(register.String())); number >= 0 {
		return registers[number]
	}
	return 0
}
