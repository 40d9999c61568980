package runbook_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/nats"
)

// TestNATS really hangs. The server never redelivers for this consumer, so a test that nacks blocks
// on its next receive for ever, unless GIVE_UP_AFTER gives it a clock of its own.
func TestNATS(t *testing.T) {
	conformance.Run(t, conformance.Target{
		Configuration: "AtMostOnce",
		AddressFrom:   "NATS_URL",
		Dial:          nats.Options{MaxDeliver: 1}.Dial,
		GiveUpAfter:   conformance.Never,
	})
}
