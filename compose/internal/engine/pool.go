package engine

import (
	"context"
	"sync"
)

// Pool keeps one Client for each engine. Its zero value is ready, and safe for concurrent use.
type Pool struct {
	mutex   sync.Mutex
	clients map[Endpoint]*Client
}

// Current connects to the engine that the user has chosen.
func (p *Pool) Current(ctx context.Context) (*Client, error) { return p.At(ctx, Endpoint{}) }

// At connects to the engine at an endpoint. The zero Endpoint stands for the current one.
func (p *Pool) At(ctx context.Context, endpoint Endpoint) (*Client, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.clients == nil {
		p.clients = map[Endpoint]*Client{}
	}
	if p.clients[endpoint] == nil {
		client, err := connect(ctx, endpoint)
		if err != nil {
			return nil, err
		}
		p.clients[endpoint], p.clients[client.Endpoint] = client, client
	}
	return p.clients[endpoint], nil
}

// Close ends idle connections.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, client := range p.clients {
		client.api.Close()
	}
}
