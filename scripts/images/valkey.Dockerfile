FROM confrun-local/base
COPY flags-entrypoint.sh /usr/local/bin/
COPY conda /opt/valkey
# As in the official image, redis-server is another name for it.
RUN ln -s /opt/valkey/bin/valkey-server /usr/local/bin/ && ln -s valkey-server /usr/local/bin/redis-server
ENV SERVER=valkey-server
VOLUME /data
WORKDIR /data
EXPOSE 6379
ENTRYPOINT ["flags-entrypoint.sh"]
CMD ["valkey-server", "--protected-mode", "no"]
