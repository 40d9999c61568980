//go:build !linux

package traffic

import "errors"

func connections(ports Ports) (map[connection]uint64, error) {
	if len(ports.Numbers) == 0 {
		return nil, nil
	}
	return nil, errors.New("only Linux tells of its connections")
}
