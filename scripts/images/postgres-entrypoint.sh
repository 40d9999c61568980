#!/bin/bash
# Makes the user and database that POSTGRES_USER, POSTGRES_PASSWORD and POSTGRES_DB name.
set -eu
[[ $1 != -* ]] || set -- postgres "$@"
[ "$1" = postgres ] || exec "$@"

if [ "$(id -u)" = 0 ]; then
	install -d -o postgres -m 700 "$PGDATA"
	install -d -o postgres /var/run/postgresql
	exec setpriv --reuid postgres --regid postgres --clear-groups "$0" "$@"
fi

if [ ! -e "$PGDATA/PG_VERSION" ]; then
	user=${POSTGRES_USER:-postgres}
	database=${POSTGRES_DB:-$user}
	read -ra options <<<"${POSTGRES_INITDB_ARGS:-}"
	method=${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}
	[ "$method" != trust ] || : "${POSTGRES_PASSWORD:=unused}"
	initdb --username "$user" --pwfile <(echo "${POSTGRES_PASSWORD:?must be set}") "${options[@]}"
	echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
	echo "host all all all $method" >>"$PGDATA/pg_hba.conf"
	[ "$database" = postgres ] || postgres --single postgres <<<"CREATE DATABASE \"$database\""
fi
exec "$@"
