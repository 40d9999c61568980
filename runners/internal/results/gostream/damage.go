package gostream

import (
	"cmp"
	"errors"
	"io"

	"github.com/confrun/confrun/runners/internal/driver"
)

// Damage says what is missing from the output of go test -json. A run that crashed, or was cached, lacks nothing.
func Damage(source io.ReaderAt) error {
	var damage string
	_, err := collect(Project{}, driver.Request{}, func(c *collector) (driver.Report, error) {
		events := eventReader{collector: c, running: map[string]*packageRun{}}
		err := events.read(linesOf(source))
		damage = events.damage
		for _, run := range c.runs {
			if !run.ended {
				damage = cmp.Or(damage, run.crashReason())
			}
		}
		return events.report, err
	})
	if err == nil && damage != "" {
		return errors.New(damage)
	}
	return err
}
