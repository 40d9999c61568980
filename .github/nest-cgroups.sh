#!/usr/bin/env bash
# Runs a command in a privileged container so that a Docker engine can start inside it.
# On cgroup v2 a group hands controllers to its children only while it holds no process of its own.
set -euo pipefail

top=/sys/fs/cgroup
if [[ -f $top/cgroup.controllers ]]; then
	mkdir -p $top/ci
	mapfile -t processes <$top/cgroup.procs
	for process in "${processes[@]}"; do
		[[ ! -d /proc/$process ]] || echo "$process" >$top/ci/cgroup.procs
	done
	read -ra controllers <$top/cgroup.controllers
	echo "${controllers[*]/#/+}" >$top/cgroup.subtree_control
fi
exec "$@"
