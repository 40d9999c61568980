// Command kfake serves franz-go's Kafka emulator on 127.0.0.1 until it is killed.
package main

import (
	"flag"
	"log"

	"github.com/twmb/franz-go/pkg/kfake"
)

func main() {
	port := flag.Int("port", 9092, "the port to listen on")
	flag.Parse()

	cluster, err := kfake.NewCluster(kfake.Ports(*port), kfake.BrokerConfigs(map[string]string{
		"group.consumer.heartbeat.interval.ms": "200",
	}))
	if err != nil {
		log.Fatal(err)
	}
	log.Println("listening on", cluster.ListenAddrs()[0])
	select {}
}
