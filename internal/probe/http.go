package probe

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

func httpGet(ctx context.Context, conn net.Conn, target Target) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+target.Address+"/"+strings.TrimPrefix(target.Path, "/"), nil)
	if err != nil {
		return Permanent{err}
	}
	if login := target.Login; target.hasOwnLogin() {
		request.SetBasicAuth(login.User, login.Password)
	}
	response, err := over(conn, nil).RoundTrip(request)
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode >= http.StatusOK && response.StatusCode < http.StatusBadRequest {
		if strings.HasPrefix(request.URL.Path, localStackPaths) || response.Header.Get("X-Localstack") != "" {
			return localStackScripts(ctx, target)
		}
		return nil
	}
	if err = fmt.Errorf("GET %s gave %s", request.URL.Path, response.Status); response.StatusCode == http.StatusUnauthorized {
		if target.hasOwnLogin() || target.TLS != nil && target.TLS.Cert != "" {
			return target.refused()
		}
	}
	return err
}

// over gives a transport for one request on a connection that is open already, and secured if it is to be. It
// uses no proxy and follows no redirect.
func over(conn net.Conn, protocols *http.Protocols) *http.Transport {
	return &http.Transport{
		DisableKeepAlives: true, Protocols: protocols,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return struct{ net.Conn }{conn}, nil },
	}
}

// fetch gives the answer with all its body.
func fetch(ctx context.Context, transport *http.Transport, method, url, body string, header map[string]string) (*http.Response, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, nil, Permanent{err}
	}
	for name, value := range header {
		request.Header.Set(name, value)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return response, content, err
}
