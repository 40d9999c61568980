FROM confrun-local/base
COPY pstest /usr/local/bin/
COPY pubsub-gcloud.sh /usr/local/bin/gcloud
EXPOSE 8085
