// Package spool is the supervisor's side of the shared files that agents write to.
//
// Chunks are copied out with plain reads and never mapped. That keeps a backlog out of the supervisor's
// memory, and a program that scribbles on its chunks cannot change one while it is being decoded.
package spool

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"unsafe"
)

// EnvironmentVariable tells agents where the spool is.
const EnvironmentVariable = "GPUSCOPE_SPOOL"

// HeaderBytes is where a chunk's first record begins.
const HeaderBytes = int(unsafe.Sizeof(ChunkHeader{}))

const (
	controlFile    = "control"
	chunksFile     = "chunks"
	checkpointFile = "checkpoint"
	draftFile      = "checkpoint.new"
	controlBytes   = int(unsafe.Sizeof(Control{}))
)

// Spool is an open spool directory.
type Spool struct {
	Directory string
	// Control is shared with the agents. Once they run, use it atomically and trust none of it.
	Control *Control
	// Doomed spares Release the work of giving disk space back, when Remove is soon to follow.
	Doomed bool

	chunks *os.File
	buffer [ChunkBytes / 8]uint64 // words, so that records in it are aligned
}

// Lease names one use of a slot.
type Lease struct {
	Slot   int
	Serial uint64
	Sealed bool
}

// Create makes a spool, private to the user, in a new directory under the parent. Its chunks may take
// up to limit bytes, and no more than half of the free space.
func Create(parent string, limit int64) (*Spool, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	directory, err := os.MkdirTemp(parent, "gpuscope-spool-")
	if err != nil {
		return nil, err
	}
	// Writing the zeros takes their disk space now, so that an agent's store cannot fail later.
	err = errors.Join(os.WriteFile(filepath.Join(directory, controlFile), make([]byte, controlBytes), 0o600),
		os.WriteFile(filepath.Join(directory, chunksFile), nil, 0o600))
	var s *Spool
	if err == nil {
		s, err = open(directory)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(directory))
	}
	s.Control.Version = ABIVersion
	s.Control.PIDNamespace = pidNamespace()
	s.Control.SlotLimit = uint32(min(min(limit, freeSpace(directory, limit*2)/2)/ChunkBytes, MaxSlots))
	return s, nil
}

// Open opens a spool that another supervisor left behind.
func Open(directory string) (*Spool, error) {
	s, err := open(directory)
	if err == nil && s.Control.Version != ABIVersion {
		return nil, errors.Join(fmt.Errorf("%s was written by another version of gpuscope; recover it with that one", directory), s.Close())
	}
	return s, err
}

func open(directory string) (*Spool, error) {
	control, err := mapControl(filepath.Join(directory, controlFile))
	if err != nil {
		return nil, err
	}
	chunks, err := os.OpenFile(filepath.Join(directory, chunksFile), os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(err, unmapControl(control))
	}
	return &Spool{Directory: directory, Control: control, chunks: chunks}, nil
}

// Close leaves the spool on disk.
func (s *Spool) Close() error {
	return errors.Join(unmapControl(s.Control), s.chunks.Close())
}

// Remove deletes the spool's files, and nothing else that its directory may hold.
func (s *Spool) Remove() error {
	var errs []error
	for _, name := range []string{checkpointFile, draftFile, controlFile, chunksFile, ""} {
		if err := os.Remove(filepath.Join(s.Directory, name)); !errors.Is(err, os.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Leases lists the slots in use, oldest first.
func (s *Spool) Leases() []Lease {
	var leases []Lease
	for slot := range min(int(atomic.LoadUint32(&s.Control.SlotsSeen)), MaxSlots) {
		if word := atomic.LoadUint64(&s.Control.Slots[slot]); word != 0 {
			leases = append(leases, Lease{slot, word >> 1, word&SlotSealed != 0})
		}
	}
	slices.SortFunc(leases, func(a, b Lease) int { return cmp.Compare(a.Serial, b.Serial) })
	return leases
}

// Header reads a chunk's header. It is not ready if its thread is still setting it up, or died doing so.
func (s *Spool) Header(lease Lease) (header ChunkHeader, ready bool) {
	_, err := s.chunks.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&header)), HeaderBytes), int64(lease.Slot)*ChunkBytes)
	return header, err == nil && header.Serial == lease.Serial
}

// Records reads the records that follow a header. They are valid until the next call.
func (s *Spool) Records(lease Lease, header *ChunkHeader) ([]byte, error) {
	size := min(max(int(header.Used), HeaderBytes), ChunkBytes) - HeaderBytes
	records := unsafe.Slice((*byte)(unsafe.Pointer(&s.buffer)), size)
	_, err := s.chunks.ReadAt(records, int64(lease.Slot)*ChunkBytes+int64(HeaderBytes))
	return records, err
}

// Seal seals a chunk on behalf of a process that has ended.
func (s *Spool) Seal(lease Lease, now uint64) {
	// Failing to stamp it only makes a flight recorder let go of it sooner.
	_, _ = s.chunks.WriteAt(binary.NativeEndian.AppendUint64(nil, now), int64(lease.Slot)*ChunkBytes+int64(unsafe.Offsetof(ChunkHeader{}.Ticks)))
	atomic.CompareAndSwapUint64(&s.Control.Slots[lease.Slot], lease.Serial<<1, lease.Serial<<1|SlotSealed)
}

// Release frees a sealed slot, unless that has been done already.
func (s *Spool) Release(lease Lease) {
	if lease.Slot < 0 || lease.Slot >= MaxSlots || atomic.LoadUint64(&s.Control.Slots[lease.Slot]) != lease.Serial<<1|SlotSealed {
		return
	}
	if lease.Slot >= WarmSlots && !s.Doomed {
		giveSpaceBack(s.chunks, int64(lease.Slot)*ChunkBytes, ChunkBytes)
	}
	atomic.StoreUint64(&s.Control.Slots[lease.Slot], 0)
}

// Capacity returns the number of slots that agents may use.
func (s *Spool) Capacity() int { return int(atomic.LoadUint32(&s.Control.SlotLimit)) }

// Shut lets no more chunks be claimed. Agents count what they drop from here on.
func (s *Spool) Shut() { atomic.StoreUint32(&s.Control.SlotLimit, 0) }

// Lost returns the number of records dropped so far, by cause.
func (s *Spool) Lost() (lost [LossCount]int64) {
	for cause := range lost {
		lost[cause] = int64(atomic.LoadUint64(&s.Control.Lost[cause]))
	}
	return lost
}

// SaveCheckpoint replaces the supervisor's saved state in one step.
func (s *Spool) SaveCheckpoint(state []byte) error {
	draft := filepath.Join(s.Directory, draftFile)
	if err := os.WriteFile(draft, state, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(s.Directory, checkpointFile))
}

// LoadCheckpoint returns what SaveCheckpoint last saved.
func (s *Spool) LoadCheckpoint() ([]byte, error) {
	return os.ReadFile(filepath.Join(s.Directory, checkpointFile))
}
