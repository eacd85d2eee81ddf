package localfile

import (
	"errors"
	"os"
)

// Open opens a regular file for reading. It looks first, since a pipe would block.
func Open(typed string) (*os.File, os.FileInfo, error) {
	path := expandHome(typed)
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a plain file")
	}
	if err != nil {
		return nil, nil, failed("read", typed, err)
	}
	file, err := os.Open(path)
	return file, info, failed("read", typed, err)
}

// Restrict lets only the owner read the file.
func (d *Draft) Restrict() error {
	if d.direct {
		return nil
	}
	return failed("write", d.path, d.file.Chmod(0o600))
}

// Replaces is whether keeping the draft would overwrite that file.
func (d *Draft) Replaces(other os.FileInfo) bool {
	info, err := os.Stat(d.path)
	return err == nil && os.SameFile(info, other)
}
