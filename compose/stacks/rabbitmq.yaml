# One disposable RabbitMQ node. Probe: {probe: amqp, service: rabbitmq, port: 5672}
services:
  rabbitmq:
    image: ${RABBITMQ_IMAGE:-rabbitmq:4.2.5-alpine}
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::5672"
    environment:
      RABBITMQ_DEFAULT_USER: confrun
      RABBITMQ_DEFAULT_PASS: confrun
      # Idle Erlang schedulers otherwise spin, on cores that the tests need.
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: +sbwt none +sbwtdcpu none +sbwtdio none
