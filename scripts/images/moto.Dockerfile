FROM confrun-local/base
COPY packages /opt/moto
ENV PYTHONPATH=/opt/moto PYTHONUNBUFFERED=1
RUN python3.11 -m compileall -q -j0 /usr/lib/python3.11 /opt/moto >/dev/null || true
EXPOSE 5000
ENTRYPOINT ["python3.11", "-m", "moto.server", "-H", "0.0.0.0"]
