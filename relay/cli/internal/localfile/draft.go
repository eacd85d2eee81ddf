package localfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/relayd/relayd/relay/internal/download"
)

// A Draft is a file that appears under its name only once it is whole.
type Draft struct {
	file *os.File
	path string
	// unnamed means that path is a folder; direct, that it is a pipe or a device.
	unnamed, direct bool
}

// Begin opens a draft of a file, or of a new file in a folder. Discard must follow.
func Begin(typed string) (*Draft, error) { return beginGuarded(typed, fs.ModePerm) }

// BeginPrivate is Begin for a file that only its owner may read.
func BeginPrivate(typed string) (*Draft, error) { return beginGuarded(typed, 0o600) }

// BeginTemporary is BeginPrivate in the temporary folder, which may be a hidden one.
func BeginTemporary() (*Draft, error) { return begin(os.TempDir(), 0o600) }

func beginGuarded(typed string, allowed fs.FileMode) (*Draft, error) {
	path, err := destination(typed)
	if err != nil {
		return nil, err
	}
	return begin(path, allowed)
}

func begin(typed string, allowed fs.FileMode) (*Draft, error) {
	d := &Draft{path: expandHome(typed)}
	info, err := os.Stat(d.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		d.file, err = createHidden(filepath.Dir(d.path), 0o666&allowed)
	case err != nil:
	case info.IsDir():
		d.unnamed = true
		d.file, err = createHidden(d.path, 0o666&allowed)
	case info.Mode().IsRegular():
		if d.path, err = filepath.EvalSymlinks(d.path); err == nil {
			d.file, err = createHidden(filepath.Dir(d.path), info.Mode().Perm()&allowed)
		}
	default:
		d.direct = true
		d.file, err = os.OpenFile(d.path, os.O_WRONLY, 0)
	}
	return d, failed("write", typed, err)
}

func createHidden(folder string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(filepath.Join(folder, ".relayd-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// File is where the bytes go.
func (d *Draft) File() *os.File { return d.file }

// Keep puts the file in place, and returns its path. In a folder it takes a
// plain, unused name that is close to the suggested one.
func (d *Draft) Keep(suggested string) (string, error) {
	path, err := d.path, d.file.Close()
	if err == nil && d.unnamed {
		path, err = reserve(filepath.Join(d.path, download.SafeName(suggested)))
	}
	if err == nil && !d.direct {
		if err = os.Rename(d.file.Name(), path); err != nil && d.unnamed {
			_ = os.Remove(path)
		}
	}
	return path, failed("write", path, err)
}

// Discard removes what was not kept.
func (d *Draft) Discard() {
	_ = d.file.Close()
	if !d.direct {
		_ = os.Remove(d.file.Name())
	}
}

// reserve takes a free name with an empty file, which the draft then replaces.
func reserve(path string) (string, error) {
	file, path, err := download.CreateNew(osFiles{}, path, 0o666)
	if err != nil {
		return path, err
	}
	return path, file.Close()
}

// osFiles is the whole file system. An os.Root would need permission to list the folder.
type osFiles struct{}

func (osFiles) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

func (osFiles) OpenFile(path string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag, mode)
}
