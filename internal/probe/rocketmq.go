package probe

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"net"
	"slices"
	"strconv"
)

// clusterTopic is one that a broker registers by itself, unless its cluster has another name.
const clusterTopic = "DefaultCluster"

// rocketMQ asks a proxy for a topic's route, as each RocketMQ 5 client does first.
func rocketMQ(ctx context.Context, conn net.Conn, target Target) error {
	const ok, unauthorised, domainName, write, readWrite = 20000, 401, 3, 3, 4
	host, port, _ := net.SplitHostPort(target.Address)
	number, _ := strconv.ParseUint(port, 10, 16)
	topic := cmp.Or(target.Topic, clusterTopic)
	endpoints := message{}.withNumber(1, domainName).with(2, message{}.with(1, []byte(host)).withNumber(2, number))
	route, err := grpcCall(ctx, conn, target, "/apache.rocketmq.v2.MessagingService/QueryRoute", message{}.with(1, message{}.with(2, []byte(topic))).with(2, endpoints))
	switch code := route.at(1, 1).number(); {
	case err != nil:
		return err
	case code/100 == unauthorised:
		return needsAccount()
	case code != ok:
		return notServing("it has no route for the topic %s: %.200s", topic, route.at(1, 2))
	}
	queues := route.all(2)
	if target.Topic != "" && !slices.ContainsFunc(queues, func(q message) bool { return q.at(3).number() == write || q.at(3).number() == readWrite }) {
		return notServing("the topic %s has no queue that takes messages", topic)
	}
	for _, queue := range queues[:min(1, len(queues))] {
		address := queue.at(4, 3, 2)
		return checkAdvertised(ctx, "RocketMQ's proxy", net.JoinHostPort(string(address.at(1)), strconv.FormatUint(address.at(2).number(), 10)), target)
	}
	return notServing("the topic %s has no queue", topic)
}

// rocketMQNameServer asks for the same route in the remoting protocol, which clients that use no proxy speak.
func rocketMQNameServer(_ context.Context, conn net.Conn, target Target) error {
	const getRoute = 105
	topic := cmp.Or(target.Topic, clusterTopic)
	header, _ := json.Marshal(map[string]any{"code": getRoute, "language": "GO", "extFields": map[string]string{"topic": topic}})
	head, err := exchange(conn, longString(longString(string(header))), 8)
	if err != nil {
		return err
	}
	size, headerSize := binary.BigEndian.Uint32(head), binary.BigEndian.Uint32(head[4:])
	if size > maxAnswer || uint64(headerSize)+4 > uint64(size) {
		return wrongProtocol("RocketMQ's remoting protocol", head)
	}
	content, err := read(conn, int(size)-4)
	var answer struct {
		Code   int
		Remark string
	}
	switch {
	case err != nil:
		return err
	case json.Unmarshal(content[:headerSize], &answer) != nil:
		return wrongProtocol("RocketMQ's remoting protocol", content)
	case answer.Code != 0:
		return notServing("no broker has registered the topic %s: %.100s", topic, answer.Remark)
	}
	return nil
}
