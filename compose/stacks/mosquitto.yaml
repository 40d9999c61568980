# One disposable Mosquitto broker. Probe: {probe: mqtt, service: mosquitto, port: 1883}
services:
  mosquitto:
    image: ${MOSQUITTO_IMAGE:-eclipse-mosquitto:2.0.22}
    # The image's default config accepts only clients inside the container, and saves nothing.
    command:
      - sh
      - -c
      - |
        cat >/tmp/mosquitto.conf <<END
        listener 1883
        allow_anonymous true
        persistence true
        persistence_location /tmp/
        autosave_on_changes true
        autosave_interval 1
        END
        exec mosquitto -c /tmp/mosquitto.conf
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::1883"
