package probe

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const groupAuthorisationFailed = 30

func kafka(ctx context.Context, conn net.Conn, target Target) error {
	if err := kafkaLogIn(conn, target); err != nil {
		return err
	}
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
		if err := checkAdvertised(ctx, "Kafka", net.JoinHostPort(broker.Host, fmt.Sprint(broker.Port)), target); err != nil {
			return err
		}
	}
	if err := kafkaCall(conn, &kmsg.FindCoordinatorRequest{Version: coordinator.Version, CoordinatorKey: "confrun"}, coordinator); err != nil {
		return err
	}
	if code := coordinator.ErrorCode; code != 0 && code != groupAuthorisationFailed {
		return fmt.Errorf("it has no group coordinator (error %d); with %d broker(s), offsets.topic.replication.factor must be no higher than that", code, len(metadata.Brokers))
	}
	if err := checkLeaders(metadata); err != nil || coordinator.ErrorCode == 0 {
		return err
	}
	return notPermitted("describe the group `confrun`")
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

func kafkaCall(conn io.ReadWriter, request kmsg.Request, response kmsg.Response) error {
	const correlationID = 1
	head, err := exchange(conn, string(kmsg.NewRequestFormatter(kmsg.FormatterClientID("confrun")).AppendRequest(nil, request, correlationID)), 8)
	if err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(head)
	if size < 4 || size > maxAnswer || binary.BigEndian.Uint32(head[4:]) != correlationID {
		return wrongProtocol("Kafka's protocol", head)
	}
	answer, err := read(conn, int(size)-4)
	if err == nil && response.ReadFrom(answer) != nil {
		return errors.New("its answer is cut short")
	}
	return err
}
