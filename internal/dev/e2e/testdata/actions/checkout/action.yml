name: Stand-in for actions/checkout
description: Clones $STAND_IN_PROJECT, or gives $STAND_IN_CONFRUN to a step that asks for the called workflow's commit.
inputs:
  repository: {default: ""}
  ref: {default: ""}
  path: {default: "."}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        WANTED: ${{ inputs.repository }}@${{ inputs.ref }}
        TO: ${{ inputs.path }}
      run: |
        case $WANTED in
          @) git clone -q "$STAND_IN_PROJECT" "$TO" ;;
          # A link keeps the paths in Go's build cache, so nothing is compiled again.
          called/repository@called-commit) ln -s "$STAND_IN_CONFRUN" "$TO" ;;
          *) echo "no such commit: $WANTED"; exit 1 ;;
        esac
