FROM confrun-local/debian
RUN printf '%s\n' root:x:0:0::/root:/bin/sh postgres:x:999:999::/var/lib/postgresql:/bin/sh \
      rabbitmq:x:998:998::/var/lib/rabbitmq:/bin/sh mosquitto:x:1883:1883::/:/bin/false >/etc/passwd \
 && printf '%s\n' root:x:0: postgres:x:999: rabbitmq:x:998: mosquitto:x:1883: >/etc/group \
 && ln -s mawk /usr/bin/awk && ln -s /usr/lib/jvm/java-17-openjdk-*/bin/java /usr/bin/java && ldconfig
