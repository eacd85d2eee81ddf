// Package release tests the release files. `make
// release-check` runs all of it.
package release

import (
	"testing"

	"github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
