name: Stand-in for actions/upload-artifact
description: Copies files into $STAND_IN_ARTIFACTS, and refuses or drops what the real action does.
inputs:
  name: {required: true}
  path: {required: true}
  include-hidden-files: {default: "false"}
  if-no-files-found: {default: warn}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        PATHS: ${{ inputs.path }}
        HIDDEN: ${{ inputs.include-hidden-files }}
        IF_NONE: ${{ inputs.if-no-files-found }}
      run: |
        roots=() unwanted=()
        while read -r path; do
          case $path in
            "") ;;
            !*) unwanted+=(! -path "${path#!}/*") ;;
            *) [[ ! -e $path ]] || roots+=("$path") ;;
          esac
        done <<<"$PATHS"
        [[ $HIDDEN == true ]] || unwanted+=(! -path "*/.confrun/*" ! -name ".*")
        files=
        ((${#roots[@]} == 0)) || files=$(find "${roots[@]}" -type f "${unwanted[@]}")
        if [[ -z $files ]]; then
          [[ $IF_NONE != error ]]
          exit
        fi
        if [[ $NAME == */* ]] || grep '[":<>|*?\\]' <<<"$NAME"$'\n'"$files"; then
          echo "not a legal name in an artifact"
          exit 1
        fi
        # A lost artifact: the step succeeds, and nothing arrives.
        [[ $NAME != ${STAND_IN_LOSE:-} ]] || exit 0
        mkdir "$STAND_IN_ARTIFACTS/$NAME" # fails if the name is taken
        top=$(dirname "${roots[0]}")
        [[ ${#roots[@]} != 1 || ! -d ${roots[0]} ]] || top=${roots[0]}
        while read -r file; do
          install -D -m 644 "$file" "$STAND_IN_ARTIFACTS/$NAME/${file#"$top"/}"
        done <<<"$files"
