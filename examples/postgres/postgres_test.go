package postgres_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/postgres"
)

func TestPostgres(t *testing.T) {
	conformance.Run(t, conformance.Target{Configuration: "default", AddressFrom: "POSTGRES_URL", Dial: postgres.Dial})
}
