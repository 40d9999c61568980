# The gate also audits the ledger, so commit one: `confrun ledger add` starts it.
name: conformance
on: [push, pull_request]
permissions:
  contents: read
jobs:
  conformance:
    # Put a release's tag or a commit in place of main: it is also the confrun that runs.
    uses: confrun/confrun/.github/workflows/conformance.yml@main
    # with:
    #   setup: ./scripts/install-toolchain.sh  # runs in each job, before the tests
    #   select: kafka --class delay            # default: everything
    #   shards: 8                              # default: one job for each stack
    #   directory: tests                       # if confrun.yaml is not at the top
    # secrets:
    #   env: |
    #     ASB_CONNECTION=${{ secrets.ASB_CONNECTION }}
