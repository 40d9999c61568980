name: Stand-in for actions/cache/save
description: Copies a folder into $STAND_IN_CACHE.
inputs:
  path: {required: true}
  key: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.key }}
        FROM: ${{ inputs.path }}
      run: test -e "$STAND_IN_CACHE/${KEY:?}" || cp -R "$FROM" "$STAND_IN_CACHE/$KEY"
