package bridge

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/relayd/relayd/relay/action"
)

const (
	keepScreenshots    = 100
	keepScreenshotsFor = time.Hour
)

var screenshotName = regexp.MustCompile(`^[A-Z2-7]{26,}\.(png|jpg)$`)

// screenshots keeps pictures in a folder for a while.
type screenshots struct {
	folder string

	mu sync.Mutex
	// expiry fires when the oldest picture is due, so that none outlasts the last request for good.
	expiry *time.Timer
}

func (s *screenshots) take(x *exchange) error {
	var body struct {
		commonFields
		FullPage bool   `json:"fullPage"`
		Ref      string `json:"ref"`
		Element  string `json:"element"`
		Type     string `json:"type"`
		Labels   bool   `json:"labels"`
	}
	if err := x.read(&body, &body.commonFields); err != nil {
		return err
	}
	if err := x.pinTab(); err != nil {
		return err
	}
	if body.Type == "jpg" {
		body.Type = "jpeg"
	}
	var picture action.ScreenshotResult
	err := x.do("screenshot", action.Screenshot{
		Target: targetOf(body.Ref, body.Element), FullPage: body.FullPage, Annotate: body.Labels,
		Format: cmp.Or(body.Type, "png"), MaxBytes: maxResultBytes,
	}, &picture)
	if err != nil {
		return err
	}
	path, err := s.save(picture)
	if err != nil {
		return action.Errorf(action.CodeUnavailable, "the screenshot cannot be saved: %v", err).
			WithHint("Check that relayd's home folder can be written and has room.")
	}
	x.answer = object{"path": path, "width": picture.Width, "height": picture.Height}
	return nil
}

func (s *screenshots) save(picture action.ScreenshotResult) (string, error) {
	suffix := ".png"
	if picture.MIMEType == "image/jpeg" {
		suffix = ".jpg"
	}
	path, err := filepath.Abs(filepath.Join(s.folder, rand.Text()+suffix))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(path, picture.Data, 0o600); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	s.prune()
	return path, nil
}

// prune removes only files that save could have named. One that resists is tried again next time.
func (s *screenshots) prune() {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, _ := os.ReadDir(s.folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil && screenshotName.MatchString(entry.Name()) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var nextDue time.Duration
	for i, file := range files {
		if left := keepScreenshotsFor - time.Since(file.ModTime()); i < keepScreenshots && left > 0 {
			nextDue = left
		} else {
			_ = os.Remove(filepath.Join(s.folder, file.Name()))
		}
	}
	if s.expiry != nil {
		s.expiry.Stop()
	}
	if nextDue > 0 {
		s.expiry = time.AfterFunc(nextDue, s.prune)
	}
}
