FROM confrun-local/base
ENV PATH=/usr/lib/jvm/java-17-openjdk/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
COPY libs /opt/kafka/libs
COPY kafka.properties /etc/kafka/docker/server.properties
COPY kafka-run.sh /etc/kafka/docker/run
# Like the official image, it carries an archive of the classes that a start loads.
RUN ln -s /usr/lib/jvm/java-17-openjdk-* /usr/lib/jvm/java-17-openjdk && /etc/kafka/docker/run archive-classes
EXPOSE 9092
CMD ["/etc/kafka/docker/run"]
