name: Stand-in for actions/setup-python
description: Puts $STAND_IN_PYTHONS/VERSION/bin on the PATH, and fails if there is no such folder.
inputs:
  python-version: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.python-version }}
      run: ls -d "$STAND_IN_PYTHONS/$VERSION/bin" >>"$GITHUB_PATH"
