FROM confrun-local/base
COPY flags-entrypoint.sh /usr/local/bin/
ENV SERVER=nats-server
EXPOSE 4222 6222 8222
ENTRYPOINT ["flags-entrypoint.sh"]
CMD ["nats-server", "--http_port", "8222"]
