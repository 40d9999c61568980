package probe

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const groupAuthorisationFailed = 30

func kafka(ctx context.Context, conn net.Conn, target Target) error {
	// Every Kafka from 0.11 to 4 takes these versions of the requests, so none has to be negotiated.
	metadata, coordinator := &kmsg.MetadataResponse{Version: 4}, &kmsg.FindCoordinatorResponse{Version: 1}
	offsets := []kmsg.MetadataRequestTopic{{Topic: new("__consumer_offsets")}}
	if err := kafkaCall(conn, &kmsg.MetadataRequest{Version: metadata.Version, Topics: offsets}, metadata); err != nil {
		return err
	}
	if len(metadata.Brokers) == 0 {
		return errors.New("its metadata lists no broker yet")
	}
	for _, broker := range metadata.Brokers {
		if err := checkAdvertised(ctx, net.JoinHostPort(broker.Host, fmt.Sprint(broker.Port)), target); err != nil {
			return err
		}
	}
	if err := kafkaCall(conn, &kmsg.FindCoordinatorRequest{Version: coordinator.Version, CoordinatorKey: "confrun"}, coordinator); err != nil {
		return err
	}
	if code := coordinator.ErrorCode; code != 0 && code != groupAuthorisationFailed {
		return fmt.Errorf("it has no group coordinator (error %d); with %d broker(s), offsets.topic.replication.factor must be no higher than that", code, len(metadata.Brokers))
	}
	return checkLeaders(metadata)
}

// checkLeaders looks at every partition of the offsets topic. The probe's own group uses only one of them,
// while the tests' groups are spread over all.
func checkLeaders(metadata *kmsg.MetadataResponse) error {
	if metadata.ControllerID < 0 {
		return notServing("its cluster has no controller")
	}
	for _, topic := range metadata.Topics {
		for _, partition := range topic.Partitions {
			if partition.Leader < 0 {
				return notServing("partition %d of %s has no leader", partition.Partition, *topic.Topic)
			}
		}
	}
	return nil
}

// checkAdvertised matters because clients leave the address that they were given for the advertised
// one, where there may be nothing, or somebody else's Kafka.
func checkAdvertised(ctx context.Context, advertised string, target Target) error {
	if advertised == target.Address {
		return nil
	}
	if len(target.Published) > 0 && !isPublished(ctx, advertised, target.Published) {
		return GiveUp("Kafka advertises %s, and the host reaches it at %s: set the advertised listener to that address", advertised, target.Address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", advertised)
	if err != nil {
		err = fmt.Errorf("the Kafka at %s advertises %s, which the host cannot reach (%s): correct the advertised listener", target.Address, advertised, inPlainWords(err).Error())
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

func kafkaCall(conn io.ReadWriter, request kmsg.Request, response kmsg.Response) error {
	const correlationID = 1
	head, err := exchange(conn, string(kmsg.NewRequestFormatter(kmsg.FormatterClientID("confrun")).AppendRequest(nil, request, correlationID)), 8)
	if err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(head)
	if size < 4 || size > maxAnswer || binary.BigEndian.Uint32(head[4:]) != correlationID {
		return wrongProtocol("Kafka's plaintext protocol", head)
	}
	answer, err := read(conn, int(size)-4)
	if err == nil && response.ReadFrom(answer) != nil {
		return errors.New("its answer is cut short")
	}
	return err
}
