package config

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// Connections is the settings about how many clients there may be, and how long they may be silent.
type Connections struct {
	MaxClients int
	// ClientCeiling is no setting: it is the most that the system lets MaxClients be, or zero if that is unknown.
	ClientCeiling int
	IdleTimeout   time.Duration
	KeepAlive     time.Duration
}

func (c *Connections) settings() table {
	return table{{
		name: "maxclients", initial: "10000", mutable: true,
		help:  "Most connections at once. It is lowered to fit the limit on open files.",
		value: clientLimit{integer{&c.MaxClients, 1, min(math.MaxUint32, math.MaxInt)}, c.ClientCeiling},
	}, {
		name: "timeout", initial: "0", mutable: true,
		help:  "Seconds of silence after which a client is closed, unless it is blocked, subscribed or a monitor, or 0 for never.",
		value: seconds{&c.IdleTimeout},
	}, {
		name: "tcp-keepalive", initial: "300", mutable: true,
		help:  "Seconds of silence after which TCP probes a client's machine, or 0 for never. A change applies to new connections.",
		value: seconds{&c.KeepAlive},
	}}
}

type clientLimit struct {
	integer
	ceiling int
}

func (v clientLimit) set(s string) error {
	var n int
	if err := (integer{&n, v.low, v.high}).set(s); err != nil {
		return err
	}
	if v.ceiling > 0 && n > v.ceiling {
		return fmt.Errorf("The operating system is not able to handle the specified number of clients, try with %d", v.ceiling)
	}
	*v.field = n
	return nil
}

// ClientAuth says whether a TLS client must show a certificate.
type ClientAuth uint8

// The values of tls-auth-clients.
const (
	ClientAuthRequired ClientAuth = iota
	ClientAuthOptional
	ClientAuthNone
)

// TLS is the settings about encrypted connections.
type TLS struct {
	Port                      int
	CertFile, KeyFile, CAFile string
	ClientAuth                ClientAuth
	Protocols                 TLSProtocols
}

// TLSProtocols is the versions that were named. Naming none allows both.
type TLSProtocols struct{ V12, V13 bool }

func (t *TLS) settings() table {
	return table{{
		name: "tls-port", initial: "0",
		help:  "TCP port to listen on for TLS, or 0 for none.",
		value: integer{&t.Port, 0, math.MaxUint16},
	}, {
		name: "tls-cert-file", restatable: true,
		help:  "PEM file of the server's certificate and its chain. It is read again when it changes.",
		value: text{&t.CertFile},
	}, {
		name: "tls-key-file", restatable: true,
		help:  "PEM file of the certificate's key, not encrypted. It is read again when it changes.",
		value: text{&t.KeyFile},
	}, {
		name: "tls-ca-cert-file", restatable: true,
		help:  "PEM file of the authorities that sign clients' certificates. It is read again when it changes.",
		value: text{&t.CAFile},
	}, {
		name: "tls-auth-clients", initial: "yes", restatable: true,
		help: "Whether a TLS client needs a certificate: yes, no, or optional (it is checked if it is shown).",
		value: enum[ClientAuth]{&t.ClientAuth, []choice[ClientAuth]{
			{name: "no", value: ClientAuthNone}, {name: "yes", value: ClientAuthRequired}, {name: "optional", value: ClientAuthOptional},
		}},
	}, {
		name: "tls-protocols", restatable: true, words: true,
		help:  `Versions of TLS to allow, of TLSv1.2 and TLSv1.3. "" allows both.`,
		value: tlsProtocols{&t.Protocols},
	}}
}

type tlsProtocols struct{ field *TLSProtocols }

func (v tlsProtocols) get() string {
	var names []string
	if v.field.V12 {
		names = append(names, "TLSv1.2")
	}
	if v.field.V13 {
		names = append(names, "TLSv1.3")
	}
	return strings.Join(names, " ")
}

func (v tlsProtocols) set(s string) error {
	var named TLSProtocols
	for name := range strings.FieldsSeq(s) {
		switch {
		case equalFold(name, "TLSv1.2"):
			named.V12 = true
		case equalFold(name, "TLSv1.3"):
			named.V13 = true
		default:
			return errors.New("only TLSv1.2 and TLSv1.3 are supported")
		}
	}
	*v.field = named
	return nil
}
