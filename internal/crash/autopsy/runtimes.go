package autopsy

// What the C library, the C++ runtime and Python know of a failure.

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/gpuscope/gpuscope/internal/crash/python"
	"github.com/gpuscope/gpuscope/internal/crash/unwind"
	"github.com/gpuscope/gpuscope/report"
)

// abortMessage reads what glibc keeps for debuggers: a pointer to a length of four bytes, and then the text.
func (c *Case) abortMessage() string {
	for _, m := range c.modules {
		if m.isLibc() || m == c.program && c.loader == nil {
			if message := c.pointer(m.symbol("__abort_msg")); message != 0 {
				return strings.TrimSpace(c.text(message + 4))
			}
		}
	}
	return ""
}

// textsOnStack joins the strings that the words around the stack pointer lead to. The loader keeps no record of
// the message that it dies with, but its last frames still point to it.
func (c *Case) textsOnStack(stack uint64) (texts []byte) {
	const reach = 2048
	for address := stack - reach; address < stack+reach; address += 8 {
		texts = append(append(texts, c.text(c.pointer(address))...), 0)
	}
	return texts
}

// exceptionInFlight finds a register that points to a C++ exception, as the frame that threw it keeps one.
// The layout is that of the Itanium C++ ABI, 2.2.1.
func (c *Case) exceptionInFlight(frames []unwind.Frame) string {
	const typeBeforeHeader, nameInType, nearest = 80, 8, 12
	for _, frame := range frames[:min(len(frames), nearest)] {
		for _, register := range unwind.Preserved {
			header := frame.Registers[register]
			switch string(c.Read(header, 8)) {
			case "\x01++CCUNG", "\x01++CGNLC": // thrown again, from an exception_ptr
				header = c.pointer(header-typeBeforeHeader) - 32
			case "\x00++CCUNG", "\x00++CGNLC":
			default:
				continue
			}
			mangled := strings.TrimPrefix(c.text(c.pointer(c.pointer(header-typeBeforeHeader)+nameInType)), "*")
			if name, err := demangle.ToString("_ZTS" + mangled); err == nil {
				return strings.TrimPrefix(name, "typeinfo name for ")
			}
		}
	}
	return ""
}

var pythonFile = regexp.MustCompile(`^(?:lib)?python3\.(\d+)(?:\.so|$)`)

// pythonStacks are by thread pointer.
func (c *Case) pythonStacks() map[uint64][]report.StackFrame {
	for _, m := range c.modules {
		named := pythonFile.FindStringSubmatch(path.Base(m.Path))
		if named == nil && m != c.program {
			continue
		}
		runtime, minor := m.symbol("_PyRuntime"), 0
		if runtime == 0 {
			continue
		}
		if version := c.codeAt(m.symbol("Py_Version")); len(version) > 2 {
			minor = int(version[2])
		} else if named != nil {
			minor, _ = strconv.Atoi(named[1]) // it is all digits
		}
		return python.Stacks(&c.memory, runtime, minor)
	}
	return nil
}
