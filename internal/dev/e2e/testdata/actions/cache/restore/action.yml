name: Stand-in for actions/cache/restore
description: Copies a folder from $STAND_IN_CACHE.
inputs:
  path: {required: true}
  key: {required: true}
outputs:
  cache-hit: {value: "${{ steps.restore.outputs.hit }}"}
  cache-primary-key: {value: "${{ inputs.key }}"}
runs:
  using: composite
  steps:
    - id: restore
      shell: bash
      env:
        KEY: ${{ inputs.key }}
        TO: ${{ inputs.path }}
      run: |
        if [[ -d $STAND_IN_CACHE/$KEY ]]; then
          cp -R "$STAND_IN_CACHE/$KEY" "$TO"
          echo hit=true >>"$GITHUB_OUTPUT"
        fi
