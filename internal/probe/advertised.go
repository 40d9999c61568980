package probe

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
)

// checkAdvertised matters because clients leave the address that they were given for the advertised
// one, where there may be nothing, or somebody else's broker.
func checkAdvertised(ctx context.Context, broker, advertised string, target Target) error {
	if advertised == target.Address {
		return nil
	}
	if len(target.Published) > 0 && !isPublished(ctx, advertised, target.Published) {
		return GiveUp("%s advertises %s, and the host reaches it at %s: set the advertised listener to that address", broker, advertised, target.Address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", advertised)
	if err != nil {
		err = fmt.Errorf("%s at %s advertises %s, which the host cannot reach (%s): correct the advertised listener", broker, target.Address, advertised, inPlainWords(err).Error())
		if ctx.Err() != nil { // it may only be slow
			return err
		}
		return Permanent{err}
	}
	return conn.Close()
}

func isPublished(ctx context.Context, advertised string, published []string) bool {
	host, port, _ := net.SplitHostPort(advertised)
	return slices.ContainsFunc(published, func(address string) bool {
		publishedHost, publishedPort, _ := net.SplitHostPort(address)
		return port == publishedPort && (strings.EqualFold(host, publishedHost) || sameMachine(ctx, host, publishedHost))
	})
}

func sameMachine(ctx context.Context, a, b string) bool {
	own, _ := net.InterfaceAddrs()
	isOwn := func(ip net.IP) bool {
		return ip.IsLoopback() || slices.ContainsFunc(own, func(address net.Addr) bool { return strings.HasPrefix(address.String(), ip.String()+"/") })
	}
	these, _ := net.DefaultResolver.LookupIP(ctx, "ip", a)
	those, _ := net.DefaultResolver.LookupIP(ctx, "ip", b)
	return slices.ContainsFunc(these, func(ip net.IP) bool {
		return slices.ContainsFunc(those, ip.Equal) || isOwn(ip) && slices.ContainsFunc(those, isOwn)
	})
}
