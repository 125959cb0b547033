package decode

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"github.com/gpuscope/gpuscope/report"
)

const (
	maxRememberedNames = 1 << 14
	// A symbol's back-references can make it grow exponentially. This caps it at 64 KiB.
	demangledLengthBits = 16
)

// demangle gives a kernel's name as it was written, with template arguments and without parameters.
func (d *Decoder) demangle(symbol string) string {
	if !strings.HasPrefix(symbol, "_Z") {
		return symbol
	}
	name, known := d.names[symbol]
	if !known {
		if len(d.names) >= maxRememberedNames {
			clear(d.names)
		}
		name = demangle.Filter(symbol, demangle.NoParams, demangle.NoRust, demangle.MaxLength(demangledLengthBits))
		d.names[symbol] = name
	}
	return name
}

// results.txt has a line for each failure: the prefix of the API's functions, the code and its name.
//
//go:embed results.txt
var resultTable string

type resultKey struct {
	prefix string
	code   int32
}

var resultNames = sync.OnceValue(func() map[resultKey]string {
	names := map[resultKey]string{}
	for line := range strings.Lines(resultTable) {
		var key resultKey
		var name string
		if _, err := fmt.Sscan(line, &key.prefix, &key.code, &name); err == nil {
			names[key] = name
		}
	}
	return names
})

// cudaNotReady is what a query gives for work that is still running. It is an answer, not a failure.
const cudaNotReady = 600

func withResult(op report.Op, result int32) report.Op {
	op.Result, op.Error = result, ""
	if result == 0 || op.Domain == "cuda" && result == cudaNotReady {
		return op
	}
	op.Error = fmt.Sprint("error ", result)
	for _, prefix := range []string{"cuda", "cu", "cl"} {
		if name := resultNames()[resultKey{prefix, result}]; strings.HasPrefix(op.Name, prefix) {
			if name != "" {
				op.Error = name
			}
			break
		}
	}
	return op
}
