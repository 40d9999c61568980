name: Stand-in for actions/setup-go
description: Leaves the host's Go in place, and checks that the files it is told of exist.
inputs:
  go-version-file: {required: true}
  cache-dependency-path: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.go-version-file }}
        DEPENDENCIES: ${{ inputs.cache-dependency-path }}
      run: ls "$VERSION" "$DEPENDENCIES"
