package capture

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/report"
)

// Recover finishes a report whose supervisor did not. It reports false if there was nothing to do.
func Recover(path string, progress Progress) (changed bool, err error) {
	reader, unreadable := report.Open(path)
	if unreadable == nil {
		err = reader.Close()
	} else if !errors.Is(unreadable, report.ErrUnfinished) && !errors.Is(unreadable, report.ErrDamaged) {
		err = unreadable
	}
	if err != nil {
		return false, err
	}

	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil && unreadable == nil {
		return false, nil // whole, and read-only
	} else if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if !lockOutput(file) {
		return false, errors.New("another gpuscope is still recording it; wait for that one to end")
	}
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	resumed, err := report.Resume(file, info.Size())
	if err != nil {
		return false, err
	}

	r, err := takeOver(resumed)
	switch {
	case errors.Is(err, errNoSpool) && unreadable == nil:
		return false, nil
	case errors.Is(err, errNoSpool) && errors.Is(unreadable, report.ErrUnfinished):
		return true, salvage(resumed)
	case errors.Is(err, errNoSpool):
		return false, unreadable // closing it at the damage would destroy what lies beyond
	case err != nil:
		return false, err
	}
	defer func() { err = errors.Join(err, r.spool.Close()) }()
	return true, r.finish(ending{path: path, recovered: true, survivors: survivors(r.spool), progress: progress})
}

var errNoSpool = errors.New("the report's spool is gone")

// takeOver returns to the moment of the spool's last checkpoint.
func takeOver(resumed *report.Resumed) (*recording, error) {
	s, err := spool.Open(resumed.Source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoSpool
	} else if err != nil {
		return nil, err
	}
	r := new(recording)
	saved, err := s.LoadCheckpoint()
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(saved)).Decode(&r.checkpoint)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !r.Run.Start.Equal(resumed.Run.Start):
		err = errNoSpool
	case err != nil:
		err = fmt.Errorf("cannot read the checkpoint in %s: %w; remove that directory to keep what the report holds", s.Directory, err)
	case r.Groups > resumed.Count():
		err = fmt.Errorf("it holds less than was written to it, so it may be a copy; recover the original, or remove %s to keep what this file holds", s.Directory)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	resumed.Rewind(r.Groups)
	r.attach(s, resumed.Writer)
	r.release()
	return r, nil
}

// salvage finishes a report with the row groups that it has.
func salvage(resumed *report.Resumed) error {
	run := resumed.Run
	run.Processes, run.Incidents = []report.Process{}, []report.Incident{}
	for _, group := range resumed.Groups() {
		run.Duration = max(run.Duration, group.Latest)
	}
	run.Notices = append(run.Notices, report.Notice{ID: "spool-missing",
		Message: fmt.Sprintf("The report was cut short and its spool, %s, is gone. The last events, of unknown number, are missing.", resumed.Source),
		Fix:     "Recover on the machine that made the recording, before it restarts, or keep the spool on a lasting disk with --spool-dir."})
	return resumed.Finish(run)
}
