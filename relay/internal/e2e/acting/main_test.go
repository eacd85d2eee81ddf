// Package acting tests input, navigation, tabs, dialogs, files and scripts.
package acting

import (
	"testing"

	"github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
