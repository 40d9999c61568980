FROM confrun-local/base
RUN mkdir -p /mosquitto/config && touch /mosquitto/config/mosquitto.conf \
 && printf 'listener 1883\nallow_anonymous true\n' >/mosquitto-no-auth.conf
VOLUME ["/mosquitto/data", "/mosquitto/log"]
EXPOSE 1883
CMD ["mosquitto", "-c", "/mosquitto/config/mosquitto.conf"]
