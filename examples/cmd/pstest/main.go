// Command pstest serves an imitation of Google Pub/Sub until it is killed.
package main

import (
	"flag"

	"cloud.google.com/go/pubsub/v2/pstest"
)

func main() {
	address := flag.String("address", "127.0.0.1:8085", "the host and port to listen on")
	flag.Parse()
	pstest.NewServerWithAddress(*address)
	select {}
}
