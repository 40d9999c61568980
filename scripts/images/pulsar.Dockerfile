FROM confrun-local/base
COPY libs /pulsar/lib
COPY pulsar.conf /pulsar/conf/standalone.conf
COPY pulsar-run.sh /pulsar/bin/pulsar
WORKDIR /pulsar
EXPOSE 6650 8080
