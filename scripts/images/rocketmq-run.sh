#!/bin/sh
# Stands for each of the official image's scripts, by the name under which it is run.
case ${0##*/} in
mqnamesrv) class=namesrv.NamesrvStartup ;;
mqbroker) class=broker.BrokerStartup ;;
mqproxy) class=proxy.ProxyStartup ;;
*) class=tools.command.MQAdminStartup ;;
esac
# shellcheck disable=SC2086 # the variable holds several options
exec java ${JAVA_OPT_EXT:-} --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED \
	--add-opens=java.base/jdk.internal.ref=ALL-UNNAMED -cp "$ROCKETMQ_HOME/lib/*" "org.apache.rocketmq.$class" "$@"
