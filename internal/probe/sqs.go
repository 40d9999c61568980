package probe

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
)

// sqs lists queues with made-up credentials, so only an emulator can pass.
func sqs(ctx context.Context, conn net.Conn, target Target) error {
	response, body, err := fetch(ctx, over(conn, nil), http.MethodPost, "http://"+target.Address+"/", `{"QueueNamePrefix": "confrun-probe"}`, map[string]string{ //nolint:bodyclose // fetch has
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
	return localStackScripts(ctx, target)
}

const localStackPaths = "/_localstack/"

// localStackScripts waits for LocalStack's start-up scripts, which make their queues while it already answers.
// Another emulator has no such page.
func localStackScripts(ctx context.Context, target Target) error {
	if target.Started {
		return nil
	}
	return connect(ctx, target, func(ctx context.Context, conn net.Conn, _ Target) error {
		_, body, err := fetch(ctx, over(conn, nil), http.MethodGet, "http://"+target.Address+localStackPaths+"init/ready", "", nil) //nolint:bodyclose // fetch has
		var stage struct {
			Completed *bool
			Scripts   []struct{ Name, State string }
		}
		if _ = json.Unmarshal(body, &stage); err != nil || stage.Completed == nil {
			return err
		}
		for _, script := range stage.Scripts {
			if script.State == "ERROR" {
				return Permanent{notServing("LocalStack's start-up script %.100s failed", script.Name)}
			}
		}
		if !*stage.Completed {
			return notServing("LocalStack's start-up scripts are still running")
		}
		return nil
	})
}
