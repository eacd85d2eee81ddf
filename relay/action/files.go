package action

import (
	"strings"
	"unicode"
)

var fileActions = []Spec{
	define[Upload, Receipt](Spec{
		Name: "upload", Scope: ScopeAct, Changes: true, Timeout: slowTimeout, NotInRuns: true, TakesFiles: true,
		Summary: "Give files to an input, button or drop zone.",
		Notes:   needsTarget,
		Example: []byte(`{"ref":"e7","files":[{"name":"note.txt","data":"aGVsbG8="}]}`),
	}),
	define[Download, DownloadResult](Spec{
		Name: "download", Scope: ScopeAct, Timeout: slowTimeout, Gives: GivesSavedFile, NoTab: true, NotInRuns: true,
		Summary: "Get a downloaded file.",
		Example: []byte(`{"id":"d1"}`),
	}),
}

// Upload is the input of upload.
type Upload struct {
	Target
	Files []File `json:"files" min:"1" max:"100"`
}

// A File travels as bytes, so that the daemon opens no path for an agent.
type File struct {
	Name     string `json:"name" kind:"plain" max:"255"`
	MIMEType string `json:"mime_type,omitempty" kind:"plain" max:"255"`
	Data     []byte `json:"data" doc:"Base64."`
}

func (u *Upload) check() error {
	for i, file := range u.Files {
		if strings.Trim(file.Name, ". ") == "" || strings.ContainsAny(file.Name, `/\`) || strings.ContainsFunc(file.Name, unicode.IsControl) {
			return invalid("upload.files[%d].name cannot be %.64q", i, file.Name).WithHint("Use a plain file name without folders, such as report.pdf.")
		}
	}
	return u.required("upload")
}

// Download is the input of download.
type Download struct {
	ID     string `json:"id" kind:"plain" max:"128" doc:"From a receipt."`
	Offset int64  `json:"offset,omitempty" max:"9007199254740991"`
}

func (d *Download) check() error {
	if d.ID = strings.TrimSpace(d.ID); d.ID == "" {
		return invalid("download.id is empty").WithHint("Use the download's id from a receipt or an event.")
	}
	return nil
}

// DownloadResult is the result of download.
type DownloadResult struct {
	Name       string `json:"name"`
	MIMEType   string `json:"mime_type"`
	Bytes      int64  `json:"bytes" doc:"The size of the whole file."`
	Data       []byte `json:"data" cap:"chunk" cut:"never"`
	NextOffset int64  `json:"next_offset,omitempty" doc:"Given when more follows."`
}
