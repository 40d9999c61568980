name: Stand-in for actions/checkout
description: Clones $STAND_IN_PROJECT, or gives $STAND_IN_CONFRUN to a step that asks for the called workflow's commit.
inputs:
  repository: {default: ""}
  ref: {default: ""}
  path: {default: "."}
  fetch-depth: {default: "1"}
  token: {default: ""}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        WANTED: ${{ inputs.repository }}@${{ inputs.ref }}
        TO: ${{ inputs.path }}
        DEPTH: ${{ inputs.fetch-depth }}
        TOKEN: ${{ inputs.token }}
      run: |
        case $WANTED in
          @) [[ $DEPTH == 0 ]] || shallow=--depth=$DEPTH; git clone -q $shallow "file://$STAND_IN_PROJECT" "$TO" ;;
          # A link keeps the paths in Go's build cache, so nothing is compiled again.
          called/repository@called-commit) [[ $TOKEN == "${STAND_IN_PRIVATE_TOKEN:-$TOKEN}" ]]; ln -s "$STAND_IN_CONFRUN" "$TO" ;;
          *) echo "no such commit: $WANTED"; exit 1 ;;
        esac
