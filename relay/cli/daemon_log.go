package cli

import (
	"io"
	"os"
	"path/filepath"

	"gopkg.in/natefinch/lumberjack.v2"
)

const maxLogMiB = 1

func daemonLogPath(home string) string { return filepath.Join(home, "daemon.log") }

// rotatingLog keeps the current file and the one before it.
func rotatingLog(path string) io.WriteCloser {
	return &lumberjack.Logger{Filename: path, MaxSize: maxLogMiB, MaxBackups: 1}
}

// openDaemonStderr opens the file that takes a background daemon's failure to start, or its panic.
// That cannot be the log, which is renamed when full: Windows renames no file that is open.
func openDaemonStderr(home string) (file *os.File, size int64, err error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, 0, err
	}
	path := filepath.Join(home, "daemon.err")
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
	}
	if size > maxLogMiB<<20 && os.Truncate(path, 0) == nil {
		size = 0
	}
	file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	return file, size, err
}
