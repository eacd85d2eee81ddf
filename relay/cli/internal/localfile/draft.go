package localfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// A Draft is a file that appears under its name only once it is whole.
type Draft struct {
	file *os.File
	path string
	// unnamed means that path is a folder; direct, that it is a pipe or a device.
	unnamed, direct bool
}

// Begin opens a draft of a file, or of a new file in a folder. Discard must follow.
func Begin(typed string) (*Draft, error) { return begin(typed, fs.ModePerm) }

// BeginPrivate is Begin for a file that only its owner may read.
func BeginPrivate(typed string) (*Draft, error) { return begin(typed, 0o600) }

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
	return create(filepath.Join(folder, ".relayd-"+rand.Text()), mode)
}

func create(path string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// File is where the bytes go.
func (d *Draft) File() *os.File { return d.file }

// Keep puts the file in place, and returns its path. In a folder it takes a
// plain, unused name that is close to the suggested one.
func (d *Draft) Keep(suggested string) (string, error) {
	path, err := d.path, d.file.Close()
	if err == nil && d.unnamed {
		path, err = reserve(d.path, plainName(suggested))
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

func reserve(folder, name string) (string, error) {
	stem, extension := name, ""
	if dot := strings.IndexByte(name, '.'); dot > 0 {
		stem, extension = name[:dot], name[dot:]
	}
	for n := 2; ; n++ {
		path := filepath.Join(folder, name)
		file, err := create(path, 0o666)
		if err == nil {
			return path, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}

// plainName keeps a page from naming another folder, a hidden file that tools
// obey, a device, or something that reads as a flag.
func plainName(suggested string) string {
	const maxBytes = 200
	name := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, suggested[strings.LastIndexAny(suggested, `/\`)+1:])
	if len(name) > maxBytes {
		name = strings.ToValidUTF8(name[:maxBytes/2]+"_"+name[len(name)-maxBytes/2:], "")
	}
	name = cmp.Or(strings.TrimRight(strings.TrimLeft(name, ".-~ "), ". "), "download")
	if !filepath.IsLocal(name) {
		return "_" + name
	}
	return name
}
