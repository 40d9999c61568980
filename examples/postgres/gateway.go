// Package postgres adapts PostgreSQL as a queue, through pgx.
package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/confrun/confrun/examples/messaging"
)

type gateway struct{ pool *pgxpool.Pool }

// Dial connects to a postgres:// URL. Each topic is a table of the same name.
func Dial(ctx context.Context, url string) (messaging.Gateway, error) {
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return gateway{pool}, nil
}

func (g gateway) Declare(ctx context.Context, route messaging.Route) error {
	for _, topic := range route.Topics() {
		_, err := g.pool.Exec(ctx, `CREATE TABLE `+table(topic)+` (
			id bigserial PRIMARY KEY,
			due timestamptz NOT NULL DEFAULT clock_timestamp(),
			data bytea NOT NULL)`)
		if err != nil {
			return err
		}
	}
	return nil
}

func (g gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	_, err := g.pool.Exec(ctx, `INSERT INTO `+table(topic)+` (data) VALUES ($1)`, m.Encode())
	return err
}

func (g gateway) Close() error {
	g.pool.Close()
	return nil
}

func table(topic string) string { return pgx.Identifier{topic}.Sanitize() }
