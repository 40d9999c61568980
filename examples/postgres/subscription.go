package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/confrun/confrun/examples/messaging"
)

const pollEvery = 25 * time.Millisecond

// Subscribe opens a connection of its own, since a message on loan is a row locked by an open
// transaction.
func (g gateway) Subscribe(ctx context.Context, topic string) (messaging.Subscription, error) {
	connection, err := pgx.ConnectConfig(ctx, g.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	return subscription{connection: connection, table: table(topic)}, nil
}

type subscription struct {
	connection *pgx.Conn
	table      string
}

func (s subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	for {
		d, err := s.take(ctx)
		if !errors.Is(err, pgx.ErrNoRows) {
			return d, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

func (s subscription) take(ctx context.Context) (messaging.Delivery, error) {
	tx, err := s.connection.Begin(ctx)
	if err != nil {
		return nil, err
	}
	d := delivery{tx: tx, table: s.table}
	err = tx.QueryRow(ctx, `SELECT id, data FROM `+s.table+`
		WHERE due <= clock_timestamp() ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED`).Scan(&d.id, &d.data)
	if err != nil {
		_ = tx.Rollback(ctx) // if it fails the connection closes, and the next Begin says so
		return nil, err
	}
	return d, nil
}

func (s subscription) Close() error { return s.connection.Close(context.Background()) }

type delivery struct {
	tx    pgx.Tx
	table string
	id    int64
	data  []byte
}

func (d delivery) Data() []byte { return d.data }

func (d delivery) Ack(ctx context.Context) error {
	return d.commit(ctx, `DELETE FROM `+d.table+` WHERE id = $1`, d.id)
}

func (d delivery) Nack(ctx context.Context) error { return d.tx.Rollback(ctx) }

func (d delivery) Postpone(ctx context.Context, delay time.Duration) error {
	return d.commit(ctx, `UPDATE `+d.table+` SET due = clock_timestamp() + $2::interval WHERE id = $1`, d.id, delay)
}

func (d delivery) commit(ctx context.Context, statement string, arguments ...any) error {
	if _, err := d.tx.Exec(ctx, statement, arguments...); err != nil {
		return errors.Join(err, d.tx.Rollback(ctx))
	}
	return d.tx.Commit(ctx)
}
