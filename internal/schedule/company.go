package schedule

import "sync"

// company tells whether an attempt ran beside any other of its run.
type company struct {
	mu               sync.Mutex
	running, started int
}

func (c *company) anyRunning() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running > 0
}

// join notes that an attempt starts. Call leave once, when it ends.
func (c *company) join() (leave func() (hadCompany bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running++
	c.started++
	found, started := c.running > 1, c.started
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.running--
		return found || c.started > started
	}
}
