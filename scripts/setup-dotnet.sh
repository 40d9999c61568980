#!/bin/sh
# Installs the .NET SDK that the dotnet runner's tests use. Running it again changes nothing.
set -eu

prefix=/opt/confrun-dotnet

if command -v dotnet >/dev/null && dotnet --list-sdks | grep -q '^10\.'; then
	exit 0
fi
if ! command -v micromamba >/dev/null; then
	echo "setup-dotnet: install the .NET 10 SDK, or micromamba so that this script can" >&2
	exit 1
fi
if [ ! -d "$prefix/lib/dotnet/sdk" ]; then
	micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge dotnet-sdk=10.0.401
fi
ln -sf "$prefix/lib/dotnet/dotnet" /usr/local/bin/dotnet
