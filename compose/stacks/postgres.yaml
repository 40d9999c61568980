# One disposable PostgreSQL server. Probe: {probe: postgres, service: postgres, port: 5432}
services:
  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17.6-alpine}
    command: [postgres, -c, fsync=off, -c, synchronous_commit=off, -c, full_page_writes=off, -c, max_connections=300]
    ports:
      - "127.0.0.1::5432"
    environment:
      POSTGRES_USER: confrun
      POSTGRES_PASSWORD: confrun
      POSTGRES_INITDB_ARGS: --no-sync
    tmpfs:
      - /var/lib/postgresql/data
