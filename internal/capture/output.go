package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const reportSuffix = ".gpuscope.parquet"

// output is a report file that is locked against other supervisors.
type output struct {
	*os.File
	path string // where it belongs, which is not where it is until commit
}

// createOutput makes the report's file. With no path, it takes the first free name after the program's.
// A file that is to be replaced stays as it is until commit.
func createOutput(path, program string, replace bool) (*output, error) {
	create := func(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600) }
	var file *os.File
	err := fs.ErrExist
	if path == "" {
		for number := 1; errors.Is(err, fs.ErrExist); number++ {
			path = fmt.Sprintf("%s-%d%s", strings.TrimLeft(filepath.Base(program), ".-"), number, reportSuffix)
			file, err = create(path)
		}
	} else if file, err = create(path); errors.Is(err, fs.ErrExist) {
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s exists and is not a plain file; give -o the name of a new file", path)
		}
		if !replace {
			return nil, fmt.Errorf("%s exists; choose another name with -o, or replace it with --force", path)
		}
		file, err = os.CreateTemp(filepath.Dir(path), ".gpuscope-")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create the report %s: %w; choose a writable place with -o", path, cause(err))
	}
	lockOutput(file)
	return &output{file, path}, nil
}

// cause strips the operation and path from a file error, for a message that names them itself.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// commit comes once the program is running, so a report that cannot be moved stays where it is.
func (o *output) commit() {
	if o.Name() != o.path && os.Rename(o.Name(), o.path) != nil {
		o.path = o.Name()
	}
}

func (o *output) discard() error { return os.Remove(o.Name()) }
