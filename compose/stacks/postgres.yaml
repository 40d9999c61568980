# One disposable PostgreSQL server. Probe: {probe: postgres, service: postgres, port: 5432}
services:
  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17.6-alpine}
    # A commit reaches the kernel, so it survives a killed server. Only a crash of the machine needs fsync.
    command: [postgres, -c, fsync=off, -c, full_page_writes=off, -c, max_connections=300]
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::5432"
    environment:
      POSTGRES_USER: confrun
      POSTGRES_PASSWORD: confrun
      POSTGRES_INITDB_ARGS: --no-sync
      # One place for every version: the image's own changed with 18.
      PGDATA: /var/lib/postgresql/confrun
