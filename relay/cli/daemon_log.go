package cli

import (
	"io"
	"os"
	"path/filepath"
)

const maxDaemonLogBytes = 1 << 20

func daemonLogPath(home string) string { return filepath.Join(home, "daemon.log") }

// openDaemonLog opens the file that takes the output of a daemon in the background.
func openDaemonLog(home string) (file *os.File, size int64, err error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, 0, err
	}
	path := daemonLogPath(home)
	if file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return nil, 0, err
	}
	return file, daemonLog{file, path}.makeRoom(), nil
}

// logOutput bounds output if it is the home folder's log. Any other place is the user's to look after.
func logOutput(output *os.File, home string) io.Writer {
	path := daemonLogPath(home)
	opened, openedErr := output.Stat()
	named, namedErr := os.Stat(path)
	if openedErr != nil || namedErr != nil || !os.SameFile(opened, named) {
		return output
	}
	return daemonLog{output, path}
}

type daemonLog struct {
	file *os.File
	path string
}

func (l daemonLog) Write(line []byte) (int, error) {
	l.makeRoom()
	return l.file.Write(line)
}

// makeRoom copies a full log and empties it. Renaming would not do, since a panic goes to the same open file.
func (l daemonLog) makeRoom() (size int64) {
	info, err := l.file.Stat()
	if err != nil {
		return 0
	}
	if info.Size() < maxDaemonLogBytes {
		return info.Size()
	}
	newest := make([]byte, min(info.Size(), 2*maxDaemonLogBytes))
	if _, err := l.file.ReadAt(newest, info.Size()-int64(len(newest))); err != nil {
		return info.Size()
	}
	if os.WriteFile(l.path+".1", newest, 0o600) != nil || os.Truncate(l.path, 0) != nil {
		return info.Size()
	}
	return 0
}
