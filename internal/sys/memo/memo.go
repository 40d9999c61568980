// Package memo computes a value once for each key.
package memo

import "sync"

// Map is ready to use, and safe for use by several goroutines.
type Map[K comparable, V any] struct{ values sync.Map }

// Get gives what compute gave for the key when it was first asked.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	once, known := m.values.Load(key)
	if !known {
		once, _ = m.values.LoadOrStore(key, sync.OnceValues(compute))
	}
	return once.(func() (V, error))()
}
