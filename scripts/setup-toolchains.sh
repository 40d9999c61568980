#!/usr/bin/env bash
# Installs the toolchains that the runners are tested against, and their linters.
# For Debian 12, as root, with micromamba on the PATH. Running it again does nothing.
set -euo pipefail

prefix=/opt/confrun-toolchains
gradle_version=9.3.1
nextest_version=0.9.132
python_packages=(pytest pytest-cov pytest-timeout pytest-rerunfailures pytest-xdist redis ruff mypy)

has() { command -v "$1" >/dev/null; }

install_debian_packages() {
	local wanted=()
	has javac || wanted+=(default-jdk-headless)
	has mvn || wanted+=(maven)
	has cc || wanted+=(gcc libc6-dev)
	has shellcheck || wanted+=(shellcheck)
	python3 -c 'import ensurepip' 2>/dev/null || wanted+=(python3-venv)
	if ((${#wanted[@]})); then
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${wanted[@]}"
	fi
}

install_gradle_and_nextest() {
	# Without --no-deps Gradle would bring a second JDK.
	if [[ ! -d $prefix/share/gradle-$gradle_version || ! -x $prefix/bin/cargo-nextest ]]; then
		micromamba create -qy -p "$prefix" -c conda-forge --no-deps \
			"gradle=$gradle_version" "cargo-nextest=$nextest_version"
	fi
	ln -sf "$prefix"/bin/{gradle,cargo-nextest} /usr/local/bin/
}

install_rust() {
	if ! has cargo; then
		micromamba create -qy -p "$prefix-rust" -c conda-forge rust
		ln -sf "$prefix-rust"/bin/{cargo,cargo-clippy,cargo-fmt,clippy-driver,rustc,rustfmt} /usr/local/bin/
	fi
}

install_python_packages() {
	# A pytest that is already on the PATH would hide a new one, so its own Python gets the plugins.
	if ! has pytest; then
		python3 -m venv "$prefix-python"
	fi
	local python=python3
	[[ -x $prefix-python/bin/python ]] && python=$prefix-python/bin/python
	if ! "$python" -c 'import mypy, pytest_cov, pytest_rerunfailures, pytest_timeout, redis, ruff, xdist' 2>/dev/null; then
		"$python" -m pip install -q --root-user-action=ignore "${python_packages[@]}"
	fi
	local programs program
	programs=$("$python" -c 'import sysconfig; print(sysconfig.get_path("scripts"))')
	for program in pytest ruff mypy; do
		has "$program" || ln -sf "$programs/$program" /usr/local/bin/
	done
}

install_node_packages() {
	if ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null; then
		micromamba create -qy -p "$prefix-node" -c conda-forge nodejs=24
		ln -sf "$prefix-node"/bin/{node,npm} /usr/local/bin/
	fi
	local list
	list=$(dirname "$0")/js
	if ! cmp -s "$list/package-lock.json" "$prefix-js/installed"; then
		mkdir -p "$prefix-js"
		cp "$list"/package{,-lock}.json "$prefix-js"
		npm ci --prefix "$prefix-js" --ignore-scripts --no-audit --no-fund --loglevel=error
		cp "$list/package-lock.json" "$prefix-js/installed"
	fi
	# The tests find the packages beside these.
	ln -sf "$prefix-js"/node_modules/.bin/{jest,vitest,mocha} /usr/local/bin/
}

install_debian_packages
install_gradle_and_nextest
install_rust
install_python_packages
install_node_packages
"$(dirname "$0")/setup-dotnet.sh"
