package probe

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"strings"
)

// TLS says how a probe secures its connection. The files are read for each one, since a job may write them.
type TLS struct {
	CA, Cert, Key string // paths; "" for the system's authorities, and for no client certificate
	ServerName    string // "" for the host that is asked
}

// secure gives the connection as it is where the target has no TLS.
func (t Target) secure(conn net.Conn) (net.Conn, error) {
	if t.TLS == nil {
		return conn, nil
	}
	host, _, _ := net.SplitHostPort(t.Address)
	config := &tls.Config{ServerName: cmp.Or(t.TLS.ServerName, host)}
	if t.Kind == "rocketmq" || t.Kind == "pubsub" {
		config.NextProtos = []string{"h2"}
	}
	if t.TLS.CA != "" {
		authorities, err := os.ReadFile(t.TLS.CA)
		if config.RootCAs = x509.NewCertPool(); err != nil {
			return nil, GiveUp("the probe's ca cannot be read: %w", err)
		} else if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, GiveUp("the probe's ca, %s, holds no PEM certificate", t.TLS.CA)
		}
	}
	if t.TLS.Cert != "" {
		own, err := tls.LoadX509KeyPair(t.TLS.Cert, cmp.Or(t.TLS.Key, t.TLS.Cert))
		if err != nil {
			return nil, GiveUp("the probe's cert and key cannot be used: %w", err)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil }
	}
	secured := tls.Client(conn, config)
	err := secured.Handshake()
	if failure, unverified := errors.AsType[*tls.CertificateVerificationError](err); unverified {
		return nil, GiveUp("the broker's certificate is not trusted (%w); check the probe's ca and server-name", failure.Err)
	} else if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return nil, GiveUp("the broker does not speak TLS on that port; check the probe's port, or remove its keys for TLS")
	}
	return secured, explainAlert(err)
}

// explainAlert names a refusal of the client's certificate. Under TLS 1.3 that comes only with the first answer.
func explainAlert(err error) error {
	if alert, is := errors.AsType[*net.OpError](err); is && alert.Op == "remote error" &&
		(strings.Contains(alert.Err.Error(), "certificate") || strings.Contains(alert.Err.Error(), "handshake failure")) {
		return refusal("the probe's cert and key (" + alert.Err.Error() + ")")
	}
	return err
}
