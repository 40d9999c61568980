// Command natsd serves NATS with JetStream on 127.0.0.1 until it is killed.
package main

import (
	"flag"
	"log"

	"github.com/nats-io/nats-server/v2/server"
)

func main() {
	options := server.Options{Host: "127.0.0.1", JetStream: true}
	flag.IntVar(&options.Port, "port", server.DEFAULT_PORT, "the port to listen on")
	flag.StringVar(&options.StoreDir, "store", "", "the folder for JetStream's files")
	flag.Parse()

	broker, err := server.NewServer(&options)
	if err != nil {
		log.Fatal(err)
	}
	broker.ConfigureLogger()
	broker.Start()
	broker.WaitForShutdown()
}
