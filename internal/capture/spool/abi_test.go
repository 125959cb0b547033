package spool

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

const header = "../../../agent/abi.h"

var structs = map[string]any{
	"gs_control": (*Control)(nil), "gs_chunk": (*ChunkHeader)(nil), "gs_head": (*Head)(nil), "gs_span": (*SpanRecord)(nil),
	"gs_late_end": (*LateEndRecord)(nil), "gs_clock_pair": (*ClockPair)(nil), "gs_work": (*WorkRecord)(nil),
	"gs_quick_call": (*QuickCallRecord)(nil), "gs_memory": (*MemoryRecord)(nil), "gs_fact": (*FactRecord)(nil),
}

var constants = map[string]int{
	"ABI_VERSION": ABIVersion, "CHUNK_BYTES": ChunkBytes, "MAX_SLOTS": MaxSlots, "WARM_SLOTS": WarmSlots,
	"SLOT_SEALED": SlotSealed, "BRIEF_WORK_BYTES": BriefWorkBytes,
	"DOMAIN_NONE": DomainNone, "DOMAIN_CUDA": DomainCUDA, "DOMAIN_NVTX": DomainNVTX, "DOMAIN_OPENCL": DomainOpenCL,
	"OPTION_ALL_CALLS": OptionAllCalls, "OPTION_OS_CLOCK": OptionOSClock,
	"OPTION_CAPTURE_PROFILER": OptionCaptureProfiler, "OPTION_CAPTURE_NVTX": OptionCaptureNVTX,
	"PAUSE_TIME": PauseTime, "PAUSE_RANGE": PauseRange,
	"LOSS_SPOOL_FULL": LossSpoolFull, "LOSS_DISK": LossDisk, "LOSS_DRIVER": LossDriver, "LOSS_COUNT": LossCount,
	"TEXT": Text, "CALL": Call, "RANGE": Range, "MARK": Mark, "LATE_END": LateEnd, "KERNEL": Kernel, "COPY": Copy,
	"FILL": Fill, "SYNC": Sync, "ALLOC": Alloc, "FREE": Free, "LOG": Log, "PROCESS": Process,
	"THREAD_NAME": ThreadName, "DEVICE": Device, "LIBRARY": Library, "NOTICE": Notice, "QUICK_CALL": QuickCall,
	"WORK_EXPECTED": WorkExpected, "WORK_ANSWERS": WorkAnswers, "WORK_HAS_DEVICE": WorkHasDevice,
}

var word = regexp.MustCompile(`PID|TID|CUPTI|NS|[A-Z][a-z]+`)

func snakeCase(name string) string {
	return strings.ToLower(strings.Join(word.FindAllString(name, -1), "_"))
}

func TestGoMirrorsTheHeader(t *testing.T) {
	source := "#include <stddef.h>\n"
	assert := func(expression string, value any) {
		source += fmt.Sprintf("_Static_assert(%s == %d, %[1]q);\n", expression, value)
	}
	for name, pointer := range structs {
		mirror := reflect.TypeOf(pointer).Elem()
		assert("sizeof(struct "+name+")", mirror.Size())
		for field := range mirror.Fields() {
			if field.Name != "_" {
				assert(fmt.Sprintf("offsetof(struct %s, %s)", name, snakeCase(field.Name)), field.Offset)
				assert(fmt.Sprintf("sizeof ((struct %s *)0)->%s", name, snakeCase(field.Name)), field.Type.Size())
			}
		}
	}
	for name, value := range constants {
		assert("GS_"+name, value)
	}
	path := filepath.Join(t.TempDir(), "abi.c")
	testkit.Check(t, os.WriteFile(path, []byte(source), 0o600))
	testkit.Compile(t, path+".o", "-c", "-include", header, path)

	declared, err := os.ReadFile(header)
	testkit.Check(t, err)
	for _, match := range regexp.MustCompile(`\bGS_(\w+)`).FindAllStringSubmatch(string(declared), -1) {
		if _, mirrored := constants[match[1]]; !mirrored && match[1] != "MAX_TEXT_BYTES" {
			t.Errorf("%s has no mirror", match[0])
		}
	}
}
