package download

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// SafeName makes a file's name out of one that a page suggested. The page cannot name
// another folder, a hidden file that tools obey, a device, or something that reads as a flag.
func SafeName(suggested string) string {
	const maxBytes = 200 // leaves room for a number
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

// A FileSystem is where CreateNew works. An *os.Root is one.
type FileSystem interface {
	OpenFile(path string, flag int, mode fs.FileMode) (*os.File, error)
	Lstat(path string) (fs.FileInfo, error)
}

// CreateNew creates a file without replacing anything, and returns its path. It numbers
// a name that is taken as browsers do: report.pdf is followed by "report (1).pdf".
func CreateNew(files FileSystem, path string, mode fs.FileMode) (*os.File, string, error) {
	extension := filepath.Ext(path)
	if strings.HasSuffix(path, ".tar"+extension) {
		extension = ".tar" + extension
	}
	stem := strings.TrimSuffix(path, extension)
	for n := 1; ; n++ {
		file, err := files.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		// Windows does not report a folder of that name as ErrExist.
		if _, statErr := files.Lstat(path); err == nil || statErr != nil {
			return file, path, err
		}
		path = fmt.Sprintf("%s (%d)%s", stem, n, extension)
	}
}
