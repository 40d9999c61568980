package probe

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
)

// sqs lists queues with made-up credentials, so only an emulator can pass.
func sqs(ctx context.Context, conn net.Conn, target Target) error {
	response, body, err := post(ctx, over(conn, nil), "http://"+target.Address+"/", `{"QueueNamePrefix": "confrun-probe"}`, map[string]string{ //nolint:bodyclose // post has
		"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": "AmazonSQS.ListQueues", "X-Amz-Date": "20000101T000000Z",
		// An emulator of several services reads from this which one is meant.
		"Authorization": "AWS4-HMAC-SHA256 Credential=dummy/20000101/us-east-1/sqs/aws4_request, SignedHeaders=host, Signature=0",
	})
	switch {
	case err != nil:
		return err
	case response.StatusCode != http.StatusOK:
		return notServing("ListQueues gave %s: %.100q", response.Status, body)
	case !json.Valid(body):
		return wrongProtocol("SQS", body)
	}
	return nil
}
