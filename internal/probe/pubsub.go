package probe

import (
	"context"
	"net"
)

// pubSub lists topics with no credentials, so only an emulator can pass.
func pubSub(ctx context.Context, conn net.Conn, target Target) error {
	_, err := grpcCall(ctx, conn, target, "/google.pubsub.v1.Publisher/ListTopics", message{}.with(1, []byte("projects/confrun-probe")).withNumber(2, 1))
	return err
}
