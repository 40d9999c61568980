#!/usr/bin/env bash
# Installs what the tests of the workflows and of the release need: act and goreleaser.
# As root, with micromamba on the PATH. Running it again does nothing.
set -euo pipefail

prefix=/opt/confrun-release-tools

if [[ ! -x $prefix/bin/act || ! -x $prefix/bin/goreleaser ]]; then
	micromamba create -qy -p "$prefix" -c conda-forge --no-deps act=0.2.87 goreleaser=2.11.2
fi
ln -sf "$prefix"/bin/{act,goreleaser} /usr/local/bin/
