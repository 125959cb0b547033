// Package loader asks glibc's dynamic loader what a program needs. As with ldd, none of the program runs.
package loader

import (
	"context"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

const patience = 20 * time.Second

// Survey is what loading a program would do.
type Survey struct {
	Paths    map[string]string // of the libraries found, by the name that they are needed by
	Problems []Problem
}

// Problem is a library, a symbol or a version that is missing.
type Problem struct {
	Missing, Message string
	NeededBy         []string // up to the program
	Searched         []string
}

var (
	needs     = regexp.MustCompile(`^\s*\d+:\s+file=(.+) \[\d+\];  needed by (.+) \[\d+\]`)
	searches  = regexp.MustCompile(`^\s*\d+:\s+search (?:path|cache)=([^\t]+)(?:\t+\((\S+))?`)
	variant   = regexp.MustCompile(`/(glibc-hwcaps/[^/]+|tls|haswell|xeon_phi|avx512_1|x86_64)$`)
	found     = regexp.MustCompile(`^\t(.+) => (?:(.+) \(0x|not found)`)
	undefined = regexp.MustCompile(`^(?:.*: )?(undefined symbol: ([^\t,]+).*)\t\((.+)\)$`)
	tooOld    = regexp.MustCompile("^.*?: ((.+): version `(.+)' not found) \\(required by (.+)\\)$")
)

// Ask surveys a program, in the given directory and environment. A loader that is not glibc's would run the
// program, so it is not asked, and the survey is empty.
func Ask(loader, program, directory string, environment []string) Survey {
	if name := path.Base(loader); !strings.HasPrefix(name, "ld-linux") && !strings.HasPrefix(name, "ld-2.") {
		return Survey{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, loader, program)
	command.Dir = directory
	command.Env = append(slices.DeleteFunc(slices.Clone(environment), func(entry string) bool {
		return strings.HasPrefix(entry, "LD_AUDIT=") || strings.HasPrefix(entry, "LD_DEBUG_OUTPUT=")
	}), "LD_TRACE_LOADED_OBJECTS=1", "LD_WARN=1", "LD_BIND_NOW=1", "LD_DEBUG=libs,files")
	said, _ := command.CombinedOutput() // it may fail over the very problem that it reports
	return parse(string(said))
}

func parse(said string) Survey {
	survey, users, searched, current := Survey{Paths: map[string]string{}}, map[string]string{}, map[string][]string{}, ""
	var lesser []Problem
	for line := range strings.SplitSeq(said, "\n") {
		if m := needs.FindStringSubmatch(line); m != nil {
			if current = m[1]; users[current] == "" {
				users[current] = path.Base(m[2])
			}
		} else if m := searches.FindStringSubmatch(line); m != nil {
			searched[current] = appendPlaces(searched[current], m[1], m[2])
		} else if m := found.FindStringSubmatch(line); m != nil && m[2] != "" {
			survey.Paths[m[1]] = m[2]
		} else if m != nil {
			survey.Problems = append(survey.Problems, Problem{m[1], m[1] + ": cannot open shared object file", []string{users[m[1]]}, searched[m[1]]})
		} else if m := tooOld.FindStringSubmatch(line); m != nil {
			lesser = append(lesser, Problem{m[3], m[1], []string{path.Base(m[4])}, []string{m[2]}})
		} else if m := undefined.FindStringSubmatch(line); m != nil {
			lesser = append(lesser, Problem{Missing: m[2], Message: m[1], NeededBy: []string{path.Base(m[3])}})
		}
	}
	survey.Problems = append(survey.Problems, lesser...)
	for i := range survey.Problems {
		chain := &survey.Problems[i].NeededBy
		for user := users[(*chain)[0]]; user != "" && !slices.Contains(*chain, user); user = users[user] {
			*chain = append(*chain, user)
		}
	}
	return survey
}

// appendPlaces leaves out the subdirectories for particular CPUs.
func appendPlaces(places []string, list, source string) []string {
	for place := range strings.SplitSeq(list, ":") {
		if variant.MatchString(place) {
			continue
		}
		if source != "" && source != "system" {
			place += " (" + strings.TrimSuffix(source, ")") + ")"
		}
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}
