package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, maxBytes int64, keep int) *Log {
	t.Helper()
	log, err := Open(dir, maxBytes, keep)
	check(t, err)
	return log
}

func readAll(t *testing.T, dir string) (records []Record) {
	t.Helper()
	check(t, Read(dir, func(r Record) { records = append(records, r) }, func() bool { return false }))
	return records
}

func writeSteps(log *Log, from, to int) {
	for step := from; step <= to; step++ {
		log.Write(Record{Kind: Action, Step: step, Outcome: OK})
	}
}

func wantSteps(t *testing.T, records []Record, from, to int) {
	t.Helper()
	if len(records) != to-from+1 {
		t.Fatalf("got %d records, want the steps %d to %d", len(records), from, to)
	}
	for i, record := range records {
		if record.Step != from+i {
			t.Fatalf("record %d has the step %d, want %d", i, record.Step, from+i)
		}
	}
}

func TestVersion1IsReadAndWrittenUnchanged(t *testing.T) {
	dir := t.TempDir()
	log := open(t, dir, 0, 0)
	for _, record := range readAll(t, "testdata/v1") {
		log.Write(record)
	}
	want, err := os.ReadFile("testdata/v1/000001.jsonl")
	check(t, err)
	if got, _ := os.ReadFile(fileName(dir, 1)); string(got) != string(want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRotationKeepsTheNewestFilesPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	writeSteps(open(t, dir, 500, 2), 1, 50)
	writeSteps(open(t, dir, 500, 2), 51, 100)
	entries, _ := os.ReadDir(dir)
	if len(entries) != 3 {
		t.Fatalf("got the files %v, want three", entries)
	}
	for _, entry := range entries {
		if info, _ := entry.Info(); info.Size() > 500 || (runtime.GOOS != "windows" && info.Mode() != 0o600) {
			t.Errorf("%s has %d bytes and the mode %v", entry.Name(), info.Size(), info.Mode())
		}
	}
	records := readAll(t, dir)
	wantSteps(t, records, min(records[0].Step, 90), 100)
}

func TestALineTornAnywhereCostsOnlyItself(t *testing.T) {
	for cut := int64(2); cut < 80; cut++ {
		dir := t.TempDir()
		writeSteps(open(t, dir, 0, 0), 1, 2)
		info, err := os.Stat(fileName(dir, 1))
		check(t, err)
		check(t, os.Truncate(fileName(dir, 1), info.Size()-cut))
		wantSteps(t, readAll(t, dir), 1, 1)
		writeSteps(open(t, dir, 0, 0), 2, 3)
		wantSteps(t, readAll(t, dir), 1, 3)
	}
}

func TestFollowing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	var log *Log
	add := func(text string) {
		file, err := os.OpenFile(fileName(dir, log.files.number), os.O_WRONLY|os.O_APPEND, 0)
		check(t, err)
		_, err = file.WriteString(text)
		check(t, err)
		check(t, file.Close())
	}
	stages := []func(){
		func() { log = open(t, dir, 500, 9); writeSteps(log, 1, 2) },
		func() { add(`{"v":1,"st`) },
		func() { add(`ep":3}` + "\n") },
		func() { writeSteps(log, 4, 30) },
	}
	last := 30
	if runtime.GOOS != "windows" { // where an open file cannot be deleted
		last = 32
		stages = append(stages,
			func() { check(t, os.RemoveAll(dir)); writeSteps(log, 31, 31) },
			func() { check(t, os.RemoveAll(dir)); writeSteps(open(t, dir, 500, 9), 32, 32) })
	}
	var records []Record
	check(t, Read(dir, func(r Record) { records = append(records, r) }, func() bool {
		if len(stages) == 0 {
			return false
		}
		stages[0]()
		stages = stages[1:]
		return true
	}))
	wantSteps(t, records, 1, last)
}

func TestRecordsWaitWhileTheLogCannotBeWritten(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	log := open(t, dir, 0, 0)
	check(t, os.RemoveAll(dir))
	check(t, os.WriteFile(dir, nil, 0o600))
	writeSteps(log, 1, maxPendingRecords+7)
	if log.Flush() == nil {
		t.Fatal("Flush reported nothing")
	}
	check(t, os.Remove(dir))
	check(t, log.Flush())
	records := readAll(t, dir)
	wantSteps(t, records[:len(records)-1], 1, maxPendingRecords)
	if gap := records[maxPendingRecords]; gap.Kind != Gap || gap.Count != 7 {
		t.Errorf("got %+v, want a gap of 7", gap)
	}
}

func TestAFloodIsCountedAndHidesNothingElse(t *testing.T) {
	dir := t.TempDir()
	log := open(t, dir, 0, 0)
	for i := range 5000 {
		log.WriteOrCount(Record{Kind: Refusal, Site: fmt.Sprintf("https://%d.test", i%1000), Outcome: "forbidden", MS: int64(i)})
		log.WriteOrCount(Record{Kind: Refusal, Session: "busy", Outcome: "rate_limited"})
	}
	log.WriteOrCount(Record{Kind: Pairing, Outcome: "wrong_code"})
	check(t, log.Summarise(time.Now()))
	early := readAll(t, dir)
	if last := early[len(early)-1]; last.Session != "busy" || last.Count != 4999 || len(early) != anonymousVariety+4 ||
		!slices.ContainsFunc(early, func(r Record) bool { return r.Kind == Pairing }) {
		t.Errorf("got %+v", early)
	}
	check(t, log.Close())
	records, total := readAll(t, dir), 0
	for _, record := range records {
		total += max(1, record.Count)
	}
	if total != 10001 || len(records) > 2*anonymousVariety+5 {
		t.Errorf("%d lines stand for %d records", len(records), total)
	}
}
