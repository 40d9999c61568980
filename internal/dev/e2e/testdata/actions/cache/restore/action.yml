name: Stand-in for actions/cache/restore
description: Copies a folder from $STAND_IN_CACHE.
inputs:
  path: {required: true}
  key: {required: true}
  restore-keys: {default: ""}
outputs:
  cache-hit: {value: "${{ steps.restore.outputs.hit }}"}
  cache-matched-key: {value: "${{ steps.restore.outputs.matched }}"}
  cache-primary-key: {value: "${{ inputs.key }}"}
runs:
  using: composite
  steps:
    - id: restore
      shell: bash
      env:
        KEY: ${{ inputs.key }}
        PREFIX: ${{ inputs.restore-keys }}
        TO: ${{ inputs.path }}
      run: |
        for kept in "$STAND_IN_CACHE/$KEY" "$STAND_IN_CACHE/${PREFIX:-$KEY}"*; do
          [[ -d $kept ]] || continue
          cp -R "$kept" "$TO"
          echo "matched=${kept##*/}" >>"$GITHUB_OUTPUT"
          [[ ${kept##*/} != "$KEY" ]] || echo hit=true >>"$GITHUB_OUTPUT"
          break
        done
