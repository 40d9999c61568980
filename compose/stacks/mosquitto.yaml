# One disposable Mosquitto broker. Probe: {probe: mqtt, service: mosquitto, port: 1883}
services:
  mosquitto:
    image: ${MOSQUITTO_IMAGE:-eclipse-mosquitto:2.0.22}
    # The image's default config accepts only clients inside the container.
    command: [mosquitto, -c, /mosquitto-no-auth.conf]
    ports:
      - "127.0.0.1::1883"
    tmpfs:
      - /mosquitto/data
      - /mosquitto/log
