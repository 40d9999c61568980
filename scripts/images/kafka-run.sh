#!/bin/bash
# Starts Kafka as the official image does: Kafka's own wrapper turns KAFKA_* variables into
# properties and formats the storage.
set -eu
export CLUSTER_ID=${CLUSTER_ID:-Y29uZnJ1bi1sb2NhbC0wMQ}
read -ra options <<<"${KAFKA_HEAP_OPTS:--Xmx1g} ${KAFKA_JVM_PERFORMANCE_OPTS:--XX:TieredStopAtLevel=1} ${KAFKA_OPTS:-}"
java=(java "${options[@]}" -cp '/opt/kafka/libs/*')
config=/opt/kafka/config
archive=/opt/kafka/kafka.jsa

prepare() {
	local output
	mkdir -p $config /mnt/shared/config
	touch /etc/kafka/docker/{,tools-}log4j2.yaml
	output=$("${java[@]}" "$@" kafka.docker.KafkaDockerWrapper setup --default-configs-dir /etc/kafka/docker \
		--mounted-configs-dir /mnt/shared/config --final-configs-dir $config 2>&1) ||
		[[ $output == *"already formatted"* ]] || { echo "$output" && exit 1; }
}

if [ "${1:-}" != archive-classes ]; then
	prepare -XX:SharedArchiveFile=$archive
	exec "${java[@]}" -XX:SharedArchiveFile=$archive kafka.Kafka $config/server.properties
fi

# The build has no network, and Kafka must resolve its own name.
echo "127.0.0.1 localhost $HOSTNAME" >/tmp/hosts
java+=(-Djdk.net.hosts.file=/tmp/hosts)
prepare -XX:DumpLoadedClassList=/tmp/prepare.classes
"${java[@]}" -XX:DumpLoadedClassList=/tmp/broker.classes kafka.Kafka $config/server.properties >/tmp/broker.log 2>&1 &
until grep -qs 'Kafka Server started' /tmp/broker.log; do
	kill -0 $! || { cat /tmp/broker.log && exit 1; }
	sleep 0.2
done
kill -KILL $!
# The last line of a killed broker's list may be cut short.
sed '$d' /tmp/broker.classes | cat - /tmp/prepare.classes | awk '!seen[$0]++' >/tmp/all.classes
"${java[@]}" -Xshare:dump -XX:SharedClassListFile=/tmp/all.classes -XX:SharedArchiveFile=$archive >/dev/null
rm -rf /tmp/* $config
