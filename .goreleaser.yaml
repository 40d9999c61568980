version: 2
project_name: confrun

builds:
  - main: ./cmd/confrun
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/confrun/confrun/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# No version in the names, so that a link to the latest release keeps working.
archives:
  - formats: [tar.gz]
    name_template: "confrun_{{ .Os }}_{{ .Arch }}"

checksum:
  name_template: checksums.txt

release:
  prerelease: auto
