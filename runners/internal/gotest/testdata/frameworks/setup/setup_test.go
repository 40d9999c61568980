package setup

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
)

func TestTeardown(t *testing.T) { RunSpecs(t, "teardown") }

var (
	_ = AfterSuite(func() { Fail("left over") })
	_ = It("a", func() { Fail("lost") })
)
