# Runs the example suite in confrun.yaml on the brokers' official images.
name: example

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  conformance:
    uses: ./.github/workflows/conformance.yml
    with:
      setup-action: true
      setup-all-jobs: true
      affected: true
