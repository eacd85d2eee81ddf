package trace

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxFileBytes leaves room for the zip's own records.
const maxFileBytes = MaxBytes + 4<<20

var (
	errForeign  = errors.New("it is not a relayd trace, or it was cut short; save one with `relayd trace stop FILE`")
	errTooLarge = fmt.Errorf("it contains more than a trace may (%d MiB, %d steps); use a zip as relayd wrote it", MaxBytes>>20, maxSteps)
)

// A Trace is a whole file, in memory.
type Trace struct {
	Manifest Manifest    `json:"manifest"`
	Steps    []ShownStep `json:"steps"`
}

// A ShownStep is a step with its picture.
type ShownStep struct {
	Step
	Screenshot []byte `json:"screenshot,omitempty"`
}

// Read takes the file for anyone's work: it unpacks only the entries that it expects, and only up to the limit.
func Read(file io.ReaderAt, size int64) (*Trace, error) {
	if size > maxFileBytes {
		return nil, errTooLarge
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, errForeign
	}
	source := unpacker{entries: map[string]*zip.File{}, room: maxManifestBytes}
	for _, entry := range archive.File {
		source.entries[entry.Name] = entry
	}
	// A later version may give the other members other types.
	var head struct {
		Format  string
		Version int
	}
	text, err := source.bytes(manifestName)
	if err != nil || json.Unmarshal(text, &head) != nil || head.Format != formatName || head.Version < 1 {
		return nil, errForeign
	}
	if head.Version > version {
		return nil, fmt.Errorf("it has format version %d, and this relayd reads version %d; upgrade relayd", head.Version, version)
	}
	whole := &Trace{Steps: []ShownStep{}}
	if json.Unmarshal(text, &whole.Manifest) != nil {
		return nil, damaged(manifestName)
	}
	if whole.Manifest.Steps > maxSteps {
		return nil, errTooLarge
	}
	source.room = MaxBytes
	for number := 1; number <= whole.Manifest.Steps; number++ {
		step, err := source.step(number)
		if err != nil {
			return nil, err
		}
		whole.Steps = append(whole.Steps, step)
	}
	return whole, nil
}

type unpacker struct {
	entries map[string]*zip.File
	room    uint64
}

func (u *unpacker) step(number int) (step ShownStep, err error) {
	name := entryName(number, "json")
	text, err := u.bytes(name)
	if err != nil {
		return step, err
	}
	if json.Unmarshal(text, &step.Step) != nil {
		return step, damaged(name)
	}
	if picture := entryName(number, "jpg"); u.entries[picture] != nil {
		step.Screenshot, err = u.bytes(picture)
	}
	return step, err
}

// bytes relies on archive/zip, which fails an entry that is longer than it claims.
func (u *unpacker) bytes(name string) ([]byte, error) {
	entry := u.entries[name]
	if entry == nil {
		return nil, damaged(name)
	}
	if entry.UncompressedSize64 > u.room {
		return nil, errTooLarge
	}
	u.room -= entry.UncompressedSize64
	reader, err := entry.Open()
	if err != nil {
		return nil, damaged(name)
	}
	defer reader.Close()
	content, err := io.ReadAll(reader)
	if err != nil {
		return nil, damaged(name)
	}
	return content, nil
}

func damaged(name string) error {
	return fmt.Errorf("it is damaged at %s; copy or download it again", name)
}
