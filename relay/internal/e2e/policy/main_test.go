// Package policy tests allowlists, consent, site storage and the user's controls in the popup.
package policy

import (
	"testing"

	"github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
