package capture

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lockOutput reports false if another supervisor is writing the file. The lock ends with the process.
// On a file system with no locks it goes unnoticed.
func lockOutput(file *os.File) bool {
	return !errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}
