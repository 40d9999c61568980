# The machine that .ci/run expects: Debian 12, as root, with Go, Maven and micromamba.
FROM golang:1.26-bookworm
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN apt-get update -qq \
    && apt-get install -qq -y --no-install-recommends default-jdk-headless maven \
    && git config --system --add safe.directory /src
# The inner engine's overlay cannot lie on the outer one's.
VOLUME /var/lib/docker
WORKDIR /src
