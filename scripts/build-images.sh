#!/usr/bin/env bash
# Builds confrun-local/*: real brokers that stand in for the official images where none can be
# pulled. Does nothing when they were already built from these files.
set -euo pipefail
cd "$(dirname "$0")"

brokers=(redis nats mosquitto postgres rabbitmq kafka valkey pulsar rocketmq moto pubsub)
stamp=$(cat build-images.sh images/* | sha256sum | cut -c1-16)

built() {
	[ "$(docker image inspect -f '{{index .Config.Labels "confrun.image-stamp"}}' "confrun-local/$1" 2>/dev/null)" = "$stamp" ]
}

missing=()
for broker in "${brokers[@]}"; do
	built "$broker" || missing+=("$broker")
done
[ ${#missing[@]} != 0 ] || exit 0

work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT

# Packages are only unpacked: configuring them takes three times as long, and images/base.Dockerfile
# does the little that these brokers need.
import_base() {
	local packages=base-files,bash,dash,coreutils,findutils,grep,sed,mawk,hostname,libc-bin,procps,util-linux,netbase,tzdata
	packages+=,redis-server,nats-server,mosquitto,postgresql-15,openjdk-17-jre-headless,python3.11
	mmdebstrap --quiet --variant=extract --include=$packages bookworm "$work/root" /etc/apt/sources.list.d/debian.sources
	tar -C "$work/root" -c --exclude=./usr/share/{doc,man,locale,i18n} --exclude='lib'{LLVM,z3}'*' --exclude=bitcode . |
		docker import - confrun-local/debian >/dev/null
}

# One after another, since Maven's local repository is not safe for several at once.
fetch_jars() {
	for broker in kafka pulsar rocketmq; do
		mvn -B -q -f "images/$broker.pom.xml" dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$work/$broker/libs"
	done
}

fetch_moto() {
	python3 -m pip install -q --disable-pip-version-check --root-user-action=ignore --no-warn-conflicts --no-compile \
		--target "$work/moto/packages" --python-version 3.11 --only-binary=:all: 'moto[sqs,sns]==5.2.6' flask flask-cors
}

build_pstest() {
	GOWORK=off go -C ../examples build -ldflags='-s -w' -o "$work/pubsub/pstest" ./cmd/pstest
}

fetch_conda() {
	local broker
	for package in rabbitmq-server=4.2.5 valkey-server=9.0.3; do
		broker=${package%%-*}
		micromamba create -q -y -r "$work/mamba" -p "$work/conda" --relocate-prefix "/opt/$broker" -c conda-forge "$package"
		mkdir "$work/$broker"
		mv "$work/conda" "$work/$broker/"
		rm -rf "${work:?}/$broker"/conda/{include,man,share/{doc,man,locale},lib/perl5}
	done
}

build() {
	mkdir -p "$work/$1"
	cp images/* "$work/$1/"
	# Each has a Dockerfile of its own: the classic builder would build every stage of a shared one.
	DOCKER_BUILDKIT=0 docker build --network none --force-rm --label "confrun.image-stamp=$stamp" \
		-t "confrun-local/$1" -f "$work/$1/$1.Dockerfile" "$work/$1" >"$work/$1.log" 2>&1 ||
		{ cat "$work/$1.log" >&2 && return 1; }
	echo "built confrun-local/$1 after $SECONDS s"
}

side_by_side() {
	local pids=() pid step
	for step in "$@"; do
		$step &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
}

side_by_side import_base fetch_jars fetch_conda fetch_moto build_pstest
build base
side_by_side "${missing[@]/#/build }"
