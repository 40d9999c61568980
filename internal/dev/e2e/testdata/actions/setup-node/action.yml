name: Stand-in for actions/setup-node
description: Leaves the host's Node.js in place.
inputs:
  node-version: {default: ""}
  node-version-file: {default: ""}
runs:
  using: composite
  steps:
    - shell: bash
      run: node --version
