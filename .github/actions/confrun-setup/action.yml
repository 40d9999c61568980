name: Set up the example suite
description: Installs the Go that examples/ needs, with its build cache.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version-file: examples/go.mod
        cache-dependency-path: examples/go.sum
