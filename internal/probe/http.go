package probe

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
)

func httpGet(ctx context.Context, conn net.Conn, target Target) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+target.Address+"/"+strings.TrimPrefix(target.Path, "/"), nil)
	if err != nil {
		return Permanent{err}
	}
	// A bare transport uses no proxy and follows no redirect.
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("GET %s gave %s", request.URL.Path, response.Status)
	}
	return nil
}
