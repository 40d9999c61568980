name: Stand-in for actions/cache
description: Always misses.
inputs:
  path: {required: true}
  key: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.key }}
      run: echo "nothing is cached under $KEY"
