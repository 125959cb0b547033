// Package synth makes up reports of any size, shaped like data-parallel training, for benchmarks and tests.
package synth

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/gpuscope/gpuscope/report"
)

const (
	ranks, layers  = 2, 12
	kernelsInLayer = 9
	kernelNames    = 150
	host           = "trainer"
)

// rank is one process, with a main thread, a backward thread and a device of three streams.
type rank struct {
	*generator
	pid      uint32
	device   string
	now      int64
	freeAt   map[uint32]int64 // by stream
	launches uint64
}

type generator struct {
	random *rand.Rand
	batch  report.Batch
	ops    map[report.Op]int
	names  []string
}

func (r *rank) emit(op report.Op, event report.Event) {
	op.Host, op.Process = host, r.pid
	index, known := r.ops[op]
	if !known {
		index, r.batch.Ops = len(r.batch.Ops), append(r.batch.Ops, op)
		r.ops[op] = index
	}
	event.Op = index
	r.batch.Events = append(r.batch.Events, event)
}

// about returns a time near the typical one, and now and then a far longer one.
func (g *generator) about(typical int64) int64 {
	if g.random.IntN(20000) == 0 {
		typical *= 30
	}
	return int64(float64(typical) * (0.9 + 0.15*g.random.ExpFloat64()))
}

func (r *rank) call(thread uint32, name, detail string, duration int64) report.Event {
	r.launches++
	event := report.Event{Start: r.now + r.about(4000), Duration: duration, Issued: report.Unknown, Correlation: uint64(r.pid)<<36 | r.launches}
	r.emit(report.Op{Kind: report.Call, Domain: "cuda", Name: name, Detail: detail, Thread: thread}, event)
	r.now = event.End()
	return event
}

func (r *rank) issue(function string, op report.Op, typical int64, bytes uint64) {
	call := r.call(op.Thread, function, "", r.about(5000))
	op.Domain, op.Device = "cuda", r.device
	work := report.Event{Start: max(r.freeAt[op.Stream]+1200, call.End()), Duration: r.about(typical), Issued: call.Start + 20, Correlation: call.Correlation, Bytes: bytes}
	r.emit(op, work)
	r.freeAt[op.Stream] = work.End()
}

func (r *rank) launch(thread uint32, kernel int) {
	r.issue("cudaLaunchKernel", report.Op{Kind: report.Kernel, Name: r.names[kernel], Thread: thread, Stream: 7,
		Grid: [3]uint64{uint64(32 + 8*kernel), 1, 1}, Block: [3]uint32{128, 1, 1}, Registers: uint32(32 + kernel%96)}, int64(1500+kernel*kernel%23000), 0)
}

func (r *rank) annotate(name string, inside func()) {
	start := r.now + 300
	inside()
	r.now += 700
	r.emit(report.Op{Kind: report.Range, Domain: "nvtx", Name: name, Thread: r.pid}, report.Event{Start: start, Duration: r.now - start, Issued: report.Unknown})
}

func (r *rank) memory(kind report.Kind, function string) {
	call := r.call(r.pid, function, "", r.about(3000))
	r.emit(report.Op{Kind: kind, Domain: "cuda", Name: "device", Thread: r.pid, Device: r.device},
		report.Event{Start: call.Start, Issued: report.Unknown, Correlation: call.Correlation, Bytes: 96 << 20, Address: 0x7f0000000000})
}

func (r *rank) step(number int) {
	r.issue("cudaMemcpyAsync", report.Op{Kind: report.Copy, Name: "host to device", Detail: "pinned", Thread: r.pid, Stream: 13}, 380_000, 16<<20)
	r.annotate("forward", func() {
		for layer := range layers {
			r.memory(report.Alloc, "cudaMallocAsync")
			r.annotate(fmt.Sprint("layer ", layer), func() {
				for i := range kernelsInLayer {
					r.launch(r.pid, (layer%6*kernelsInLayer+i)*2)
				}
			})
		}
	})
	r.annotate("backward", func() {
		for layer := range layers {
			for i := range 2 * kernelsInLayer {
				r.launch(r.pid+1, (layer%4*2*kernelsInLayer+i)*2+1)
			}
			r.issue("cuLaunchKernelEx", report.Op{Kind: report.Kernel, Name: "ncclDevKernel_AllReduce_Sum_f32_RING_LL", Thread: r.pid + 1, Stream: 20}, 90_000, 0)
			r.memory(report.Free, "cudaFreeAsync")
		}
	})
	r.annotate("optimizer", func() {
		for i := range 20 {
			r.launch(r.pid, kernelNames-1-i)
		}
	})
	r.call(r.pid, "cudaStreamSynchronize", "", max(r.freeAt[7]-r.now, 2000))
	if number%500 == 499 {
		r.annotate("checkpoint", func() { r.now += r.about(300e6) })
	}
}

// Write makes a report of at least the given number of events, the same each time.
func Write(path string, events int64) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	g := &generator{random: rand.New(rand.NewPCG(1, 2)), ops: map[report.Op]int{}}
	for i := range kernelNames {
		g.names = append(g.names, fmt.Sprintf("nn::%s_kernel<%d, nn::Functor<float, nn::detail::Array<char*, %d>, nn::detail::Offsets<unsigned int, false>>>",
			[]string{"gemm", "softmax", "layer_norm", "elementwise", "reduce"}[i%5], 64<<(i%3), i))
	}
	run := report.Run{Command: []string{"torchrun", "train.py"}, Host: report.Host{Name: host}, Start: time.Unix(1_790_000_000, 0), Exit: &report.Exit{}}
	var all []*rank
	for i := range ranks {
		r := &rank{generator: g, pid: uint32(4000 + 100*i), device: fmt.Sprint("cuda:", i), freeAt: map[uint32]int64{}}
		all = append(all, r)
		run.Processes = append(run.Processes, report.Process{Host: host, ID: r.pid, Command: fmt.Sprint("python train.py --rank ", i),
			Threads: map[uint32]string{r.pid: "python", r.pid + 1: "pt_autograd"}, Devices: map[string]string{r.device: "Made-up GPU"}})
	}
	writer, err := report.NewWriter(file, run, "")
	for step := 0; events > 0 && err == nil; step++ {
		for _, r := range all {
			r.now = max(r.now, run.Duration)
		}
		for _, r := range all {
			r.annotate("step", func() { r.step(step) })
			run.Duration = max(run.Duration, r.now)
		}
		if count := int64(len(g.batch.Events)); count >= min(1<<17, events) {
			events, err = events-count, writer.Write(&g.batch)
			g.batch.Reset()
			clear(g.ops)
		}
	}
	if err != nil {
		return err
	}
	return writer.Finish(run)
}
