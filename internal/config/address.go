package config

import (
	"errors"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// An Address is a host and a TCP port. Two spellings of one IP address, or of one name, are equal.
type Address struct {
	ip   netip.Addr // or else name
	name string
	port uint16
}

// ParseAddress reads a HOST:PORT that others can connect to. What it accepts is safe to put in INFO and the log.
func ParseAddress(s string) (Address, error) {
	a, err := ParseListenAddress(s)
	if err == nil && a.ip.IsUnspecified() {
		return Address{}, errors.New("the host must be one that others can connect to, not a wildcard")
	}
	return a, err
}

// ParseListenAddress is ParseAddress, but allows the wildcards 0.0.0.0 and [::].
func ParseListenAddress(s string) (Address, error) {
	colon := strings.LastIndexByte(s, ':')
	if colon <= 0 {
		return Address{}, errors.New("an address must be HOST:PORT, such as 10.0.0.1:7379, [::1]:7379 or node1:7379")
	}
	port, err := strconv.ParseUint(s[colon+1:], 10, 16)
	if err != nil || s[colon+1] == '0' {
		return Address{}, errors.New("the port must be a number from 1 to 65535")
	}
	if literal, err := netip.ParseAddrPort(s); err == nil && literal.Addr().Zone() == "" {
		return Address{ip: literal.Addr().Unmap(), port: uint16(port)}, nil
	}
	switch host := s[:colon]; {
	case equalFold(host, "localhost"):
		return Address{ip: netip.AddrFrom4([4]byte{127, 0, 0, 1}), port: uint16(port)}, nil
	case len(host) <= longestHostName && hostName.MatchString(host):
		return Address{name: strings.ToLower(host), port: uint16(port)}, nil
	}
	return Address{}, errors.New("the host must be an IPv4 address, an IPv6 address in brackets, or a name of letters, digits, dots, - and _")
}

const longestHostName = 253

// The last label is not all digits, since some resolvers would read the name as an IP address.
var hostName = regexp.MustCompile(`^([\w-]+\.)*[\w-]*[A-Za-z][\w-]*\.?$`)

// IsLoopback reports whether the host is localhost or a loopback IP address. No name is looked up.
func (a Address) IsLoopback() bool { return a.ip.IsLoopback() }
