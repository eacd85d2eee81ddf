package pdftext

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

func TestFilesThatCannotBeReadSayWhy(t *testing.T) {
	key := "<" + strings.Repeat("ab", 32) + ">"
	locked := relaytest.PDF("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>", "")
	if _, _, err := Read(t.Context(), locked, Range{}); !errors.Is(err, ErrPassword) {
		t.Errorf("a locked file gave %v", err)
	}
	if _, count, err := Read(t.Context(), []byte("%PDF-1.4 and no more"), Range{}); err == nil || count != 0 {
		t.Errorf("a damaged file gave %d pages and %v", count, err)
	}
}

func TestAFileThatTakesTooLongIsStopped(t *testing.T) {
	endless := relaytest.PDF("", strings.Repeat(relaytest.PDFText("Again")+"\n", 500_000))
	ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
	defer cancel()
	if _, _, err := Read(ctx, endless, Range{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	pages, count, err := Read(t.Context(), relaytest.PDF("", "", relaytest.PDFText("Two"), ""), Range{First: 1})
	if err != nil || count != 3 || len(pages) != 1 || pages[0].Text != "Two" {
		t.Errorf("the next file gave %v of %d pages, and %v", pages, count, err)
	}
}
