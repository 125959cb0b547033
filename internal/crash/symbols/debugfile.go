package symbols

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Finder finds separate debug files, in the places that gdb looks.
type Finder struct {
	// Directories are searched before the system's.
	Directories []string
	// Stop ends downloads when it is closed.
	Stop <-chan struct{}
}

const (
	systemDirectory = "/usr/lib/debug"
	downloadTime    = 90 * time.Second
)

// DebugFile returns nil if there is none, or the object needs none. A file counts only if its build id matches.
func (f *Finder) DebugFile(o *Object) *Object {
	id := o.BuildID()
	if o.HasDWARF() || len(id) < 4 {
		return nil
	}
	link, own := filepath.Base(cmp.Or(CString(o.Bytes(o.Section(".gnu_debuglink"))), o.Path)), filepath.Dir(o.Path)
	candidates := []string{filepath.Join(own, link), filepath.Join(own, ".debug", link)}
	for _, directory := range append(f.Directories[:len(f.Directories):len(f.Directories)], systemDirectory) {
		candidates = append(candidates, filepath.Join(directory, ".build-id", id[:2], id[2:]+".debug"), filepath.Join(directory, link), filepath.Join(directory, own, link))
	}
	for _, path := range candidates {
		if file := openMatching(path, id); file != nil {
			return file
		}
	}
	return f.fromDebuginfod(id)
}

func openMatching(path, id string) *Object {
	file, err := Open(path)
	if err == nil && (file.BuildID() != id || !file.HasDWARF()) {
		file.Close()
		return nil
	}
	return file
}

// fromDebuginfod asks only the servers that the user has named, and shares the cache of elfutils and gdb.
func (f *Finder) fromDebuginfod(id string) *Object {
	servers := strings.Fields(os.Getenv("DEBUGINFOD_URLS"))
	caches, err := os.UserCacheDir()
	if len(servers) == 0 || err != nil {
		return nil
	}
	path := filepath.Join(cmp.Or(os.Getenv("DEBUGINFOD_CACHE_PATH"), filepath.Join(caches, "debuginfod_client")), id, "debuginfo")
	file := openMatching(path, id)
	for _, server := range servers {
		if file == nil && f.download(strings.TrimSuffix(server, "/")+"/buildid/"+id+"/debuginfo", path) == nil {
			file = openMatching(path, id)
		}
	}
	return file
}

func (f *Finder) download(address, path string) error {
	ctx, cancel := context.WithTimeout(context.Background(), downloadTime)
	defer cancel()
	go func() {
		select {
		case <-f.Stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, response.Body)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
