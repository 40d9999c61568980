FROM confrun-local/base
ENV ROCKETMQ_HOME=/home/rocketmq/rocketmq
COPY libs $ROCKETMQ_HOME/lib
COPY rocketmq-run.sh $ROCKETMQ_HOME/bin/mqadmin
WORKDIR $ROCKETMQ_HOME/bin
RUN for script in mqnamesrv mqbroker mqproxy; do ln -s mqadmin $script; done
EXPOSE 9876 10911 8081
