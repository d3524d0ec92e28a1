package egress

import "net/netip"

// reserved lists the networks that are not on the public internet. The first match names the class.
var reserved = []struct {
	class    string
	networks []netip.Prefix
}{
	{"a loopback address", prefixes("127.0.0.0/8", "::1/128")},
	{"an unspecified address", prefixes("0.0.0.0/8", "::/128")},
	{"a link-local address", prefixes("169.254.0.0/16", "fe80::/10")},
	// These belong to Azure, Alibaba Cloud, Oracle Cloud, AWS and Google Cloud.
	{"a cloud's metadata address", prefixes("168.63.129.16/32", "100.100.100.200/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128")},
	{"a private address", prefixes("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7", "fec0::/10")},
	{"a multicast address", prefixes("224.0.0.0/4", "ff00::/8")},
	{reservedAddress, prefixes(
		"192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"2001::/23", "2001:db8::/32", "3fff::/20",
	)},
}

const reservedAddress = "a reserved address"

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
)

// reservedClass says what kind of address this is, unless it is public.
func reservedClass(address netip.Addr) (class string, isReserved bool) {
	for _, entry := range reserved {
		if contains(entry.networks, address) {
			return entry.class, true
		}
	}
	if address.Is4() || globalIPv6.Contains(address) {
		return "", false
	}
	return reservedAddress, true
}

// embeddedIPv4 returns the IPv4 address to which a gateway forwards what is sent to an IPv6 address.
func embeddedIPv4(address netip.Addr) (inner netip.Addr, isTranslated bool) {
	bytes := address.As16()
	switch {
	case nat64.Contains(address):
		return netip.AddrFrom4([4]byte(bytes[12:])), true
	case sixToFour.Contains(address):
		return netip.AddrFrom4([4]byte(bytes[2:6])), true
	}
	return netip.Addr{}, false
}

func prefixes(texts ...string) []netip.Prefix {
	networks := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		networks[i] = netip.MustParsePrefix(text)
	}
	return networks
}
