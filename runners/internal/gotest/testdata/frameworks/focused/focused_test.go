package focused_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
)

func TestFocused(t *testing.T) { run(t) }

func run(t *testing.T) { ginkgo.RunSpecs(t, "") }

var (
	_ = ginkgo.FIt("a", func() {})
	_ = ginkgo.It("b", func() { ginkgo.Fail("lost") })
)
