package pipeline

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/relayd/relayd/relay/action"
)

// finishDownload reads a part of the file that the browser saved. The path is
// the browser's word alone, and no reply shows it.
func finishDownload(p *action.Download, answer json.RawMessage) (*action.DownloadResult, error) {
	var saved struct {
		action.DownloadResult
		Path string
	}
	if err := json.Unmarshal(answer, &saved); err != nil {
		return nil, err
	}
	file, err := openSaved(saved.Path, saved.Bytes)
	if err != nil {
		return nil, Unreadable(err)
	}
	defer file.Close()
	return ReadPart(file, p.Offset, action.DownloadResult{Name: saved.Name, MIMEType: saved.MIMEType, Bytes: saved.Bytes})
}

// ReadPart adds the bytes from offset on to a result that describes the file.
func ReadPart(file *os.File, offset int64, result action.DownloadResult) (*action.DownloadResult, error) {
	if offset > result.Bytes {
		return nil, action.Errorf(action.CodeValidation, "download.offset is %d, and the file has %d bytes", offset, result.Bytes).
			WithHint("Use the last result's next_offset, or leave it out.")
	}
	result.Data = make([]byte, min(result.Bytes-offset, maxChunkBytes))
	if _, err := file.ReadAt(result.Data, offset); err != nil {
		return nil, Unreadable(err)
	}
	if end := offset + int64(len(result.Data)); end < result.Bytes {
		result.NextOffset = end
	}
	return &result, nil
}

var errFileChanged = errors.New("the file changed")

// openSaved looks before it opens, since a link leads elsewhere and a pipe would block.
func openSaved(path string, size int64) (*os.File, error) {
	if !filepath.IsAbs(path) {
		return nil, fs.ErrNotExist
	}
	seen, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !seen.Mode().IsRegular() || seen.Size() != size {
		return nil, errFileChanged
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(seen, opened) {
		_ = file.Close()
		return nil, errFileChanged
	}
	return file, nil
}

// Unreadable words a fault in reading a file. It uses none of the cause's words, which contain the path.
func Unreadable(cause error) error {
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		return action.Errorf(action.CodeNoMatch, "the downloaded file was moved or deleted, or the browser runs on another machine").
			WithHint("Download it again, in a browser on the same machine as relayd.")
	case errors.Is(cause, fs.ErrPermission):
		return action.Errorf(action.CodeNoMatch, "relayd may not read the downloaded file").
			WithHint("Ask the user to let relayd read the browser's download folder.")
	default:
		return action.Errorf(action.CodeNoMatch, "the downloaded file has changed since the browser saved it").WithHint("Download it again.")
	}
}
