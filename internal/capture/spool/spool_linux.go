package spool

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func mapControl(path string) (*Control, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() != int64(controlBytes) {
		return nil, fmt.Errorf("%s is not a spool's control file", path)
	}
	memory, err := unix.MmapPtr(int(file.Fd()), 0, nil, uintptr(controlBytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("cannot map %s: %w", path, err)
	}
	return (*Control)(memory), nil
}

func unmapControl(control *Control) error {
	return unix.MunmapPtr(unsafe.Pointer(control), uintptr(controlBytes))
}

func pidNamespace() uint64 {
	var namespace unix.Stat_t
	if unix.Stat("/proc/self/ns/pid", &namespace) != nil {
		return 0
	}
	return namespace.Ino
}

// Some sandboxes and network file systems report no size at all.
func freeSpace(directory string, ifUnknown int64) int64 {
	var volume unix.Statfs_t
	if unix.Statfs(directory, &volume) != nil || volume.Blocks == 0 {
		return ifUnknown
	}
	return int64(min(volume.Bavail, 1<<40)) * volume.Bsize
}

// Where holes cannot be made, the space comes back when the spool is removed.
func giveSpaceBack(file *os.File, offset, size int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}
