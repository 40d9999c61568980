FROM confrun-local/base
COPY flags-entrypoint.sh /usr/local/bin/
ENV SERVER=redis-server
VOLUME /data
WORKDIR /data
EXPOSE 6379
ENTRYPOINT ["flags-entrypoint.sh"]
CMD ["redis-server", "--protected-mode", "no"]
