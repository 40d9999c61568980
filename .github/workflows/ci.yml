name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: docker build --tag confrun-ci - <.github/ci.Dockerfile
      # Not a container job: that would get the host's engine, whose published ports it cannot reach.
      - run: docker run --rm --init --privileged --env CI --volume "$PWD:/src" confrun-ci .github/nest-cgroups.sh .ci/run

  windows-compiles:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: GOOS=windows go build ./...

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: go vet ./...
      # The runner's own toolchains lack the plugins that the tests use. Hidden, their tests skip.
      - run: PATH="$(go env GOROOT)/bin:/usr/bin:/bin" go test -timeout 25m ./...
