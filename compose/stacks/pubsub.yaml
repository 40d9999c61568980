# Google's emulator of Pub/Sub, which needs no credentials. Mark its stack `emulator: true`.
# Probe: {probe: pubsub, service: pubsub, port: 8085}
services:
  pubsub:
    # Google's own registry has this image for amd64 and arm64.
    image: ${PUBSUB_IMAGE:-gcr.io/google.com/cloudsdktool/google-cloud-cli:591.0.0-emulators}
    command: [gcloud, beta, emulators, pubsub, start, --host-port=0.0.0.0:8085, --project=confrun]
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::8085"
    environment:
      JAVA_TOOL_OPTIONS: -Xmx512m
      CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: "true"
      CLOUDSDK_CORE_CHECK_GCE_METADATA: "false"
