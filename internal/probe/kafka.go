package probe

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Every Kafka from 0.11 to 4 takes these versions, so none has to be negotiated.
const (
	metadataV4        = "\x00\x03\x00\x04"
	findCoordinatorV1 = "\x00\x0a\x00\x01"

	groupAuthorisationFailed = 30
)

func kafka(ctx context.Context, conn net.Conn, target Target) error {
	metadata, err := kafkaCall(conn, metadataV4, "\x00\x00\x00\x01\x00\x12__consumer_offsets\x00") // one topic, not to be created
	if err != nil {
		return err
	}
	var brokers []string
	metadata.take(4) // throttle time
	for n := metadata.int(4); n > 0 && !metadata.short; n-- {
		metadata.take(4) // node id
		brokers = append(brokers, net.JoinHostPort(metadata.string(), strconv.Itoa(metadata.int(4))))
		metadata.string() // rack
	}
	if metadata.short {
		return errors.New("its metadata is cut short")
	}
	if len(brokers) == 0 {
		return errors.New("its metadata lists no broker yet")
	}
	for _, broker := range brokers {
		if err := checkAdvertised(ctx, broker, target); err != nil {
			return err
		}
	}
	coordinator, err := kafkaCall(conn, findCoordinatorV1, "\x00\x07confrun\x00")
	if err != nil {
		return err
	}
	coordinator.take(4) // throttle time
	if code := coordinator.int(2); coordinator.short || code != 0 && code != groupAuthorisationFailed {
		return fmt.Errorf("it has no group coordinator (error %d); with %d broker(s), offsets.topic.replication.factor must be no higher than that", code, len(brokers))
	}
	return checkLeaders(metadata)
}

// checkLeaders reads the metadata that follows the brokers. The probe's own group shows only one of the
// partitions that the tests' groups are spread over.
func checkLeaders(metadata *kafkaReader) error {
	metadata.string() // cluster id
	if metadata.int(4) < 0 {
		return notServing("its cluster has no controller")
	}
	metadata.take(4 + 2) // the count of topics, and the error of the only one
	topic := metadata.string()
	metadata.take(1) // whether it is internal
	for n := metadata.int(4); n > 0 && !metadata.short; n-- {
		metadata.take(2) // error
		if partition, leader := metadata.int(4), metadata.int(4); leader < 0 {
			return notServing("partition %d of %s has no leader", partition, topic)
		}
		for range 2 { // the replicas, and those in sync
			metadata.take(4 * min(max(metadata.int(4), 0), len(metadata.rest)))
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
		return ip.IsLoopback() || slices.ContainsFunc(own, func(address net.Addr) bool {
			network, ok := address.(*net.IPNet)
			return ok && network.IP.Equal(ip)
		})
	}
	these, _ := net.DefaultResolver.LookupIP(ctx, "ip", a)
	those, _ := net.DefaultResolver.LookupIP(ctx, "ip", b)
	return slices.ContainsFunc(these, func(ip net.IP) bool {
		return slices.ContainsFunc(those, ip.Equal) || isOwn(ip) && slices.ContainsFunc(those, isOwn)
	})
}

func kafkaCall(conn io.ReadWriter, keyAndVersion, body string) (*kafkaReader, error) {
	const correlation, clientID = "\x00\x00\x00\x01", "\x00\x07confrun"
	head, err := exchange(conn, longString(keyAndVersion+correlation+clientID+body), 8)
	if err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head)
	if size < 4 || size > maxAnswer || string(head[4:]) != correlation {
		return nil, wrongProtocol("Kafka's plaintext protocol", head)
	}
	answer, err := read(conn, int(size)-4)
	return &kafkaReader{rest: answer}, err
}

// kafkaReader gives zero values once the answer has run out, and notes that.
type kafkaReader struct {
	rest  []byte
	short bool
}

func (r *kafkaReader) take(size int) []byte {
	if size > len(r.rest) {
		r.short = true
		return make([]byte, size)
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *kafkaReader) int(size int) int {
	if size == 2 {
		return int(int16(binary.BigEndian.Uint16(r.take(2))))
	}
	return int(int32(binary.BigEndian.Uint32(r.take(4))))
}

func (r *kafkaReader) string() string { return string(r.take(max(r.int(2), 0))) }
