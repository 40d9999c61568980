package traffic

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The layout of inet_diag_req_v2 and inet_diag_msg, as sock_diag(7) gives it.
const (
	requestSize   = 56
	messageSize   = 72
	offsetPorts   = 4
	offsetPeer    = 24
	attributeInfo = 2
	stateListen   = 10
)

// connections gives the bytes that each client has sent. The kernel remembers a closed connection for a minute, at
// the end that closed first, so both ends count.
func connections(ports Ports) (map[connection]uint64, error) {
	sent := map[connection]uint64{}
	take := func(message []byte) {
		own, peer := int(binary.BigEndian.Uint16(message[offsetPorts:])), int(binary.BigEndian.Uint16(message[offsetPorts+2:]))
		address := netip.AddrFrom16([16]byte(message[offsetPeer:])).Unmap()
		if message[0] == unix.AF_INET {
			address = netip.AddrFrom4([4]byte(message[offsetPeer:]))
		}
		switch {
		case !ports.Remote && !address.IsLoopback():
		case ports.Numbers[peer]:
			sent[connection{own, peer}] = bytesSent(message[messageSize:])
		case ports.Numbers[own]:
			sent[connection{peer, own}] += 0
		}
	}
	if len(ports.Numbers) == 0 {
		return sent, nil
	}
	err := dump(unix.AF_INET, take)
	_ = dump(unix.AF_INET6, take) // a kernel may lack it
	return sent, err
}

func dump(family byte, take func(message []byte)) error {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request := make([]byte, unix.SizeofNlMsghdr+requestSize)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	body := request[unix.SizeofNlMsghdr:]
	body[0], body[1], body[2] = family, unix.IPPROTO_TCP, 1<<(attributeInfo-1)
	binary.NativeEndian.PutUint32(body[4:], ^uint32(1<<stateListen))
	if err := unix.Sendto(socket, request, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	for buffer := make([]byte, 32<<10); ; {
		n, err := unix.Read(socket, buffer)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return err
		}
		for _, message := range messages {
			switch {
			case message.Header.Type == unix.NLMSG_DONE:
				return nil
			case message.Header.Type == unix.NLMSG_ERROR || len(message.Data) < messageSize:
				return errors.New("the kernel does not list its connections")
			}
			take(message.Data)
		}
	}
}

// bytesSent finds the tcp_info among a message's attributes. A closed connection has none.
func bytesSent(attributes []byte) uint64 {
	const header = 4
	const offset = header + int(unsafe.Offsetof(unix.TCPInfo{}.Bytes_acked))
	for len(attributes) >= offset+8 {
		length := int(binary.NativeEndian.Uint16(attributes))
		if binary.NativeEndian.Uint16(attributes[2:]) == attributeInfo {
			return binary.NativeEndian.Uint64(attributes[offset:])
		}
		attributes = attributes[min(len(attributes), max(header, (length+3)&^3)):]
	}
	return 0
}
