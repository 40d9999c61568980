#!/usr/bin/env bash
# Sets a Debian 12 machine up, as root, so that none of confrun's tests skips. Safe to run again.
set -euo pipefail
cd "$(dirname "$0")"

tools=/opt/confrun-tools

fail() {
	echo "setup: $*" >&2
	exit 1
}

install_debian_packages() {
	local packages=(docker.io iptables mmdebstrap docker-compose redis-tools)
	if [ "$(dpkg-query -Wf '${Status}\n' "${packages[@]}" 2>/dev/null | grep -c 'ok installed')" = ${#packages[@]} ]; then
		return
	fi
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}"
}

# Debian's redis-server package would start a service, and its program is only this link.
link_redis_server() {
	command -v redis-server >/dev/null || ln -s /usr/bin/redis-check-rdb /usr/local/bin/redis-server
}

install_conda_tools() {
	[ -x $tools/bin/docker-compose ] ||
		micromamba create -q -y -p $tools -c conda-forge 'docker-compose=5' 'golangci-lint=2.12' actionlint shellcheck
	mkdir -p ~/.docker/cli-plugins
	# Only as a plugin: the docker-compose on the PATH stays Debian's 1.29, which is tested too.
	ln -sf $tools/bin/docker-compose ~/.docker/cli-plugins/
	ln -sf $tools/bin/{golangci-lint,actionlint,shellcheck} /usr/local/bin/
}

start_engine() {
	docker version >/dev/null 2>&1 && return
	setsid -f dockerd --ip 127.0.0.1 >/var/log/dockerd.log 2>&1 </dev/null
	for _ in {1..300}; do
		docker version >/dev/null 2>&1 && return
		sleep 0.2
	done
	tail -n 20 /var/log/dockerd.log >&2
	fail "the Docker engine did not start within a minute"
}

[ "$(id -u)" = 0 ] || fail "run this as root: it installs packages and starts the Docker engine"
for program in micromamba mvn; do
	command -v $program >/dev/null || fail "$program is not on the PATH; install it and run this again"
done

install_conda_tools &
conda_tools=$!
install_debian_packages
link_redis_server
start_engine
wait $conda_tools

./setup-toolchains.sh &
toolchains=$!
failed=()
./build-images.sh || failed+=(build-images.sh)
wait $toolchains || failed+=(setup-toolchains.sh)
[ ${#failed[@]} = 0 ] || fail "${failed[*]} failed; the cause is above"
echo "setup: ready after $SECONDS s"
