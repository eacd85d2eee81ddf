package localfile

import "os"

// MakeFolder makes a folder, unless it is there already.
func MakeFolder(typed string) error {
	path, err := destination(typed)
	if err != nil {
		return err
	}
	return failed("make the folder", typed, os.MkdirAll(path, 0o777))
}

// IsFolder tells whether a folder of that name exists.
func IsFolder(typed string) bool {
	info, err := os.Stat(expandHome(typed))
	return err == nil && info.IsDir()
}
