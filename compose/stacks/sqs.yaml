# moto, an emulator of SQS and SNS that takes any credentials. Mark its stack `emulator: true`.
# Probe: {probe: sqs, service: sqs, port: 5000}
services:
  sqs:
    image: ${SQS_IMAGE:-motoserver/moto:5.2.6}
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::5000"
