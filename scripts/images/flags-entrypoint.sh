#!/bin/sh
# As in the official images, a command that starts with a flag is meant for the server.
case $1 in
-*) exec "$SERVER" "$@" ;;
*) exec "$@" ;;
esac
