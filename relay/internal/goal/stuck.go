package goal

import (
	"crypto/sha256"
	"regexp"
)

const (
	warnAtRepeats = 3
	stopAtRepeats = 5
	// stuckWindow is wide enough for a cycle of four steps to reach stopAtRepeats.
	stuckWindow = 20
)

const stuckWarning = "You seem to be stuck: your actions keep failing or leading to the same place. " +
	"Do something different, or call give_up. The run will be stopped if this goes on."

// A page that is loaded again has new refs, and is the same page all the same.
var refPattern = regexp.MustCompile(`\be\d+\b`)

// A loopDetector notices a run that is getting nowhere.
type loopDetector struct {
	recent   [][sha256.Size]byte
	failures int
}

// record takes what a step saw, did and got. It returns how often that has
// happened lately, or how many steps in a row have failed if that is more.
func (s *loopDetector) record(step string, failed bool) (repeats int) {
	if s.failures++; !failed {
		s.failures = 0
	}
	digest := sha256.Sum256([]byte(refPattern.ReplaceAllString(step, "")))
	s.recent = append(s.recent[max(0, len(s.recent)-stuckWindow+1):], digest)
	for _, earlier := range s.recent {
		if earlier == digest {
			repeats++
		}
	}
	return max(repeats, s.failures)
}
