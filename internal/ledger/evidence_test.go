package ledger

import "testing"

func TestABlockedDeferralWasTestedOnNoImage(t *testing.T) {
	w := newWorld(t).withDeferral("", blocked)
	if evidence, err := w.open().Evidence("kafka / Classic", "FR-2"); err != nil || evidence.Images != nil {
		t.Errorf("got %+v, %v", evidence, err)
	}
}
