package words

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/gpuscope/gpuscope/report"
)

// Frame says where a frame is, as exactly as is known. FILE:LINE is what editors make a link of.
func Frame(frame report.StackFrame) string {
	function := Shorten(frame.Function, 120)
	switch {
	case frame.Line > 0:
		return strings.TrimPrefix(fmt.Sprintf("%s at %s:%d", function, frame.File, frame.Line), " at ")
	case frame.Function != "" && frame.Module != "":
		return function + " in " + frame.Module
	case frame.Function != "":
		return function
	case frame.Module != "":
		return frame.Module + "+" + string(frame.Offset)
	}
	return cmp.Or(string(frame.Address), "an unknown place")
}

var needsNoQuotes = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command writes arguments so that they can be pasted into a shell.
func Command(arguments []string) string {
	quoted := make([]string, len(arguments))
	for i, argument := range arguments {
		if quoted[i] = argument; !needsNoQuotes.MatchString(argument) {
			quoted[i] = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Path writes a path so that a shell and a command take it for one.
func Path(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return Command([]string{path})
}
