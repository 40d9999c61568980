#!/bin/bash
# Takes `standalone`, its flags and the JVM's variables as the official bin/pulsar does.
set -eu
[ "$1" = standalone ] || exit 2
read -ra options <<<"${PULSAR_MEM:--Xmx2g} ${PULSAR_GC:-} ${PULSAR_EXTRA_OPTS:-}"
for package in java.base/{java.io,java.lang,java.nio,java.util.zip,jdk.internal.misc,jdk.internal.platform,sun.net} java.management/sun.management; do
	options+=(--add-opens "$package=ALL-UNNAMED")
done
exec java "${options[@]}" -Djava.net.preferIPv4Stack=true -cp 'lib/*' org.apache.pulsar.PulsarStandaloneStarter --config conf/standalone.conf "${@:2}"
