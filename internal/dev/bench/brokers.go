package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/confrun/confrun/plan"
)

func (b *bench) exec(arguments ...string) func() error {
	return func() error { return b.in(b.plan.Root).do(append([]string{b.confrun, "exec"}, arguments...)...) }
}

func (b *bench) wholeRun(transport string, withLoop bool) error {
	h, err := b.byHand(transport)
	if err != nil {
		return err
	}
	var longest plan.Unit
	err = h.onBroker(false, func(env []string) error {
		if err := h.prebuilt(env, h.units[0]); err != nil { // a cold broker makes any first unit look long
			return err
		}
		var record time.Duration
		for _, unit := range h.units {
			began := time.Now()
			if err := h.prebuilt(env, unit); err != nil {
				return err
			}
			if took := time.Since(began); took > record {
				longest, record = unit, took
			}
		}
		return nil
	})
	if err = errors.Join(err, b.exec(transport)(), h.script(h.units...)); err != nil { // these warm the build caches
		return err
	}

	contenders := []contender{
		{"floor (" + longest.ID + " alone)", func() error {
			return h.onBroker(false, func(env []string) error { return h.prebuilt(env, longest) })
		}},
		{"confrun", b.exec(transport)},
		{"script", func() error { return h.script(h.units...) }},
	}
	if withLoop {
		contenders = append(contenders, contender{"loop (the script for each unit)", func() error {
			var errs []error
			for _, unit := range h.units {
				errs = append(errs, h.script(unit))
			}
			return errors.Join(errs...)
		}})
	}
	return b.compare(fmt.Sprintf("%s, %d units", transport, len(h.units)), contenders...)
}

func (b *bench) sixTransports() error {
	var all []*byHand
	for _, transport := range b.plan.Transports {
		h, err := b.byHand(transport.Name)
		if err != nil {
			return err
		}
		all = append(all, h)
	}
	if err := b.exec()(); err != nil {
		return err
	}
	return b.compare(fmt.Sprintf("%d transports, %d units", len(all), len(b.plan.Units)),
		contender{"confrun", b.exec()},
		contender{"one script after another", func() error {
			var errs []error
			for _, h := range all {
				errs = append(errs, h.script(h.units...))
			}
			return errors.Join(errs...)
		}})
}

func (b *bench) keptStack() (err error) {
	h, err := b.byHand("redis")
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, shell{ctx: context.WithoutCancel(b.ctx), dir: b.plan.Root}.do(b.confrun, "down"))
	}()
	if err := b.exec("redis", "--keep")(); err != nil {
		return err
	}
	return h.onBroker(false, func(env []string) error {
		return b.compare("redis again, on a kept stack",
			contender{"prebuilt binary", func() error { return h.prebuilt(env, h.units...) }},
			contender{"confrun", b.exec("redis", "--keep")})
	})
}
