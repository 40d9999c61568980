#!/usr/bin/env bash
# Lints and type-checks the source that is not Go. The Java suites are compiled with -Xlint:all -Werror
# by their own builds, which the tests run. scripts/setup-toolchains.sh installs what this needs.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Sets `files` to the repository's files that match the arguments.
list() { mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@"); }

mapfile -t files < <(git grep --untracked -nIE '^#!/(usr/)?bin/(env )?(ba)?sh' | sed -n 's/:1:#!.*//p')
shellcheck "${files[@]}"

list '*.py'
ruff check --quiet --no-cache --line-length 120 --extend-select B,I,UP "${files[@]}"
ruff format --quiet --no-cache --line-length 120 --diff "${files[@]}"
list '*.py' ':!*/testdata/*' ':!*/tests/*'
mypy --strict --no-error-summary --cache-dir "$scratch/mypy" "${files[@]}"

# The linters and the types of packages are found from a copy that lies beside a node_modules.
modules=$(realpath "$(dirname "$(realpath "$(command -v mocha)")")/../..")
list '*.js' '*.cjs' '*.mjs' '*.mts'
mkdir "$scratch/js"
cp --parents "${files[@]}" "$scratch/js"
cp scripts/js/{eslint.config.mjs,tsconfig.json} "$scratch/js"
ln -s "$modules" "$scratch/js/node_modules"
(
	cd "$scratch/js"
	PATH=$modules/.bin:$PATH
	prettier --print-width 120 --log-level warn --check "${files[@]}"
	eslint --max-warnings 0
	tsc
)

list '*/Cargo.toml'
for manifest in "${files[@]}"; do
	cargo fmt --manifest-path "$manifest" --check
	cargo clippy --quiet --locked --manifest-path "$manifest" --target-dir "$scratch/cargo" --all-targets -- -D warnings
done

# Maven's own jars name others that are absent, hence -path.
maven_home=$(mvn --batch-mode --version | sed -n 's/^Maven home: //p')
javac -Xlint:all,-path -Werror -proc:none -cp "$maven_home/lib/*" -d "$scratch/java" runners/internal/jvm/{agent,extension}/*.java
