package infer

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestIDsHaveOneStyleAndAreShort(t *testing.T) {
	var labels, want []string
	for line := range strings.Lines(`test_failed_connect: failed-connect
TestSendsInOrder: sends-in-order
should keep the order: should-keep-the-order
BaseTopicTests.test_close: topic-close
QueueTests.Close: queue-close
should send the message to the dead letter queue: send-dead-letter-queue
jobs.AcmeJobStoreIT.delete: job-delete
locks.AcmeLockStoreIT.delete: lock-delete
when sending a long command.should dispatch: sending-long-should-dispatch
when publishing an event.should dispatch: publishing-event-should-dispatch
a.Same.open: a-open
b.Same.open: b-open
never acknowledges anything twice whatever happens: never-acknowledges-anything-twice
when a consumer is closed it stops at once: when-a-consumer-is-closed-it-stops-at-once
when the consumer is closed it stops at once: when-the-consumer-is-closed-it-stops-at-once
Twin.test_a: a
Twin.TestA: a-2`) {
		label, id, _ := strings.Cut(strings.TrimSpace(line), ": ")
		labels, want = append(labels, label), append(want, id)
	}
	ids, titles := behaviourNames(labels, false)
	if diff := cmp.Diff(want, ids); diff != "" || titles[1] != "sends in order" {
		t.Errorf("the titles are %q (-want +got):\n%s", titles, diff)
	}
}

func TestAStandardClassTakesOnlyWhatIsDoneToMessages(t *testing.T) {
	for class, names := range map[string]string{
		"requeue":    "Nack test_redelivers RequeueWithZeroDelay",
		"reject":     "Reject Rejects RejectToQueue WhenRejectingAPoisonMessage messageIsRejected DeadLetterOrder",
		"delay":      "RequeueWithDelay Scheduled DelayedJobsWait publishDelayedTwice",
		"no-channel": "RejectWithoutChannels",
		"":           "acquireRejectsSecondHolder shouldRejectDuplicates badNameIsRejected test_delayed_handlers delayedPublishers",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := standardClass(name); got != class {
				t.Errorf("%s is in %q, want %q", name, got, class)
			}
		}
	}
}
