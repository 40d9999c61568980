package redis_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/redis"
)

func TestRedis(t *testing.T) {
	conformance.Run(t, conformance.Target{Configuration: "default", AddressFrom: "REDIS_ADDRESS", Dial: redis.Dial})
}
