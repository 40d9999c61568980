name: Stand-in for actions/download-artifact
description: Copies from $STAND_IN_ARTIFACTS. As in the real action, a lone match gets no folder of its own.
inputs:
  name: {default: ""}
  pattern: {default: ""}
  path: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        PATTERN: ${{ inputs.pattern }}
        TO: ${{ inputs.path }}
      run: |
        shopt -s nullglob
        found=("$STAND_IN_ARTIFACTS"/${PATTERN:-$NAME})
        case ${#found[@]} in
          0) ;;
          1) cp -R "${found[0]}" "$TO" ;;
          *) mkdir "$TO" && cp -R "${found[@]}" "$TO" ;;
        esac
