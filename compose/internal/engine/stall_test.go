package engine

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestEachRequestToAStalledEngineEnds(t *testing.T) {
	var frozen atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); frozen.Load() {
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	ctx := t.Context()
	t.Setenv(hostOverride, "127.0.0.1")
	c, err := connect(ctx, Endpoint{URL: strings.Replace(server.URL, "http", "tcp", 1)})
	if err != nil {
		t.Fatal(err)
	}
	c.requestTimeout = 50 * time.Millisecond
	frozen.Store(true)
	for name, request := range map[string]func() error{
		"List":          func() error { _, err := c.List(ctx, Containers); return err },
		"State":         func() error { _, err := c.State(ctx, "a"); return err },
		"Processes":     func() error { _, err := c.Processes(ctx, "a"); return err },
		"Image":         func() error { _, err := c.Image(ctx, "a"); return err },
		"Restart":       func() error { return c.Restart(ctx, "a") },
		"Log":           func() error { return c.Log(ctx, State{ID: "a"}, time.Time{}, 0, false, io.Discard) },
		"Events":        func() error { return c.Events(ctx, nil, nil, time.Now(), time.Now(), nil) },
		"Remove":        func() error { return c.Remove(ctx, Resource{Kind: Containers, ID: "a"}) },
		"RemoveProject": func() error { _, err := c.RemoveProject(ctx, "a", true); return err },
	} {
		if err := request(); !errors.Is(err, ErrStalled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	frozen.Store(false)
	c.requestTimeout = requestTimeout
	if _, err := c.Image(ctx, "a"); err != nil {
		t.Errorf("once it is back: got %v", err)
	}
}
