package unpacked

import (
	"slices"
	"testing"
)

func TestVersion1RecordStillLoads(t *testing.T) {
	known, err := readRecord("testdata")
	if err != nil || !slices.Equal(known.Folders, []string{"/home/user/relayd-extension"}) {
		t.Errorf("got %v, %v", known, err)
	}
}

func TestWindowsPath(t *testing.T) {
	for dir, want := range map[string]string{
		"/home/user/.config/relayd": `\\wsl.localhost\Ubuntu\home\user\.config\relayd`,
		"/mnt/c/Users/A B/ext":      `C:\Users\A B\ext`,
		"/mnt/data/ext":             `\\wsl.localhost\Ubuntu\mnt\data\ext`,
	} {
		if got := windowsPath("Ubuntu", dir); got != want {
			t.Errorf("%s gives %s, want %s", dir, got, want)
		}
	}
}
