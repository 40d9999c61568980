package testify

import (
	"testing"

	"github.com/stretchr/testify/suite"
)

type Queue struct{ suite.Suite }

func (q *Queue) TestRequeue()          { q.Run("one", func() {}) }
func (q *Queue) TestRequeueWithDelay() { q.Require().Fail("lost") }
func (q *Queue) TestSkips()            { q.T().Skip("no nack") }
func (q *Queue) TestPanics()           { panic("nil map") }

type Untidy struct{ Queue }

func (u *Untidy) TearDownSuite() { u.Fail("left over") }

type Unready struct{ Queue }

func (u *Unready) SetupSuite() { u.Require().Fail("no broker") }

func TestQueue(t *testing.T)   { suite.Run(t, new(Queue)) }
func TestUntidy(t *testing.T)  { suite.Run(t, new(Untidy)) }
func TestUnready(t *testing.T) { suite.Run(t, new(Unready)) }
