#!/bin/sh
# Takes the command that starts Google's emulator, and starts pstest in its place.
for word; do
	case $word in --host-port=*) exec pstest -address "${word#*=}" ;; esac
done
echo "only \`gcloud beta emulators pubsub start --host-port=HOST:PORT\` is known here" >&2
exit 2
