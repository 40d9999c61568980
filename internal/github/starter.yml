name: conformance
on: [push, pull_request]
permissions:
  contents: read
jobs:
  conformance:
    uses: confrun/confrun/.github/workflows/conformance.yml@main
    # with:
    #   setup: ./scripts/install-toolchain.sh   # runs in each job, before the tests
    #   shards: 8                               # default: one job for each stack
