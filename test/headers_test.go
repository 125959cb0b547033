package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

// expectSameAs compiles assertions that one of the agent's headers agrees with the vendor's: each constant
// with the prefix, and each field that is read in the structs, which map to the vendor's types.
func expectSameAs(t *testing.T, header, prefix string, rename *strings.Replacer, structs map[string][]string, flags ...string) {
	declared, err := os.ReadFile(header)
	testkit.Check(t, err)
	var source strings.Builder
	assert := func(ours, theirs string) {
		fmt.Fprintf(&source, "_Static_assert((long)%s == (long)%s, %[1]q);\n", ours, theirs)
	}
	for _, constant := range regexp.MustCompile(`(?m)^  (`+prefix+`\w+) = .*$`).FindAllStringSubmatch(string(declared), -1) {
		fmt.Fprintf(&source, "enum {%s};\n", constant[0])
		assert(constant[1], rename.Replace(constant[1]))
	}
	for name, theirTypes := range structs {
		body := regexp.MustCompile(`(?s)struct ` + name + ` \{.*?\n\};`).FindString(string(declared))
		fmt.Fprintln(&source, body)
		for _, field := range regexp.MustCompile(`(\w+)(?:\[\d+\])?[,;]`).FindAllStringSubmatch(body, -1) {
			for _, theirs := range theirTypes {
				if !strings.HasPrefix(field[1], "unused") {
					assert(fmt.Sprintf("offsetof(struct %s, %s)", name, field[1]), fmt.Sprintf("offsetof(%s, %s)", theirs, field[1]))
					assert(fmt.Sprintf("sizeof(((struct %s *)0)->%s)", name, field[1]), fmt.Sprintf("sizeof(((%s *)0)->%s)", theirs, field[1]))
				}
			}
		}
	}
	if strings.Count(source.String(), "_Static_assert") < 15 {
		t.Fatalf("too little of %s was understood:\n%s", header, &source)
	}
	path := filepath.Join(t.TempDir(), "same.c")
	testkit.Check(t, os.WriteFile(path, []byte("#include <stddef.h>\n"+source.String()), 0o600))
	testkit.Compile(t, path+".o", append(flags, "-c", path)...)
}

func TestCUPTILayouts(t *testing.T) {
	for major, kernels := range map[string][]string{"12": {"CUpti_ActivityKernel9"}, "13": {"CUpti_ActivityKernel10", "CUpti_ActivityKernel11"}} {
		expectSameAs(t, "../agent/cuda/cupti.h", "GS_CUPTI_", strings.NewReplacer("GS_", ""), map[string][]string{
			"gs_cupti_call": {"CUpti_CallbackData"}, "gs_cupti_kernel": kernels,
			"gs_cupti_memcpy": {"CUpti_ActivityMemcpy5", "CUpti_ActivityMemcpy6"}, "gs_cupti_peer_memcpy": {"CUpti_ActivityMemcpyPtoP4"},
			"gs_cupti_memset": {"CUpti_ActivityMemset4"}, "gs_cupti_memory": {"CUpti_ActivityMemory3", "CUpti_ActivityMemory4"},
			"gs_cupti_device": {"CUpti_ActivityDevice5"},
		}, "-isystem", cudaToolkit(t, major)+"/include", "-include", "stdbool.h", "-include", "cupti.h")
	}
}

func TestNVTXLayouts(t *testing.T) {
	expectSameAs(t, "../agent/nvtx/nvtx.h", "GS_NVTX_", strings.NewReplacer("GS_", ""), map[string][]string{"gs_nvtx_attributes": {"nvtxEventAttributes_t"}},
		"-isystem", cudaToolkit(t, "13")+"/include", "-include", "nvtx3/nvToolsExt.h")
}

func TestOpenCLConstants(t *testing.T) {
	expectSameAs(t, "../agent/opencl/opencl.h", "GS_CL_", strings.NewReplacer("GS_", ""), nil, "-DCL_TARGET_OPENCL_VERSION=300", "-include", "CL/opencl.h")
}

func TestEveryCoreOpenCLFunctionIsWrapped(t *testing.T) {
	khronos, err := os.ReadFile("/usr/include/CL/cl.h")
	testkit.Check(t, err)
	wrapped, err := os.ReadFile("../agent/opencl/api.h")
	testkit.Check(t, err)
	functions := regexp.MustCompile(`(?m)^(cl[A-Z]\w+)\(`).FindAllStringSubmatch(string(khronos), -1)
	testkit.Equal(t, "over a hundred functions", len(functions) > 100, true)
	for _, function := range functions {
		testkit.Equal(t, function[1], strings.Contains(string(wrapped), function[1]+"_PARAMETERS"), true)
	}
}
