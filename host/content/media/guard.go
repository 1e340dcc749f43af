package media

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"bridge/host/sys/fault"
)

var specialRanges = func() (ranges []netip.Prefix) {
	for _, text := range []string{
		"0.0.0.0/8", "240.0.0.0/4", // this network; reserved
		"100.64.0.0/10",                  // carrier NAT and Tailscale
		"192.0.0.0/24", "192.88.99.0/24", // protocol assignments; 6to4 relays
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "198.18.0.0/15", // documentation; benchmarks
		"168.63.129.16/32",             // Azure's host agent
		"::/3", "4000::/2", "8000::/1", // all but IPv6's global unicast range
		"2001::/23", "2002::/16", // Teredo and 6to4, which tunnel to any IPv4 address
		"2001:db8::/32", "3fff::/20", // documentation
	} {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
}()

// canonical returns the IPv4 address that a mapped or NAT64 address stands for.
func canonical(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	if b := addr.As16(); [12]byte(b[:12]) == [12]byte{0, 0x64, 0xff, 0x9b} {
		return netip.AddrFrom4([4]byte(b[12:]))
	}
	return addr
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func isPublic(addr netip.Addr) bool {
	addr = canonical(addr)
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(specialRanges, addr)
}

// guard makes every connection of this package. It judges the address that a socket is about to
// use, so neither a redirect nor a changing DNS answer gets around it.
type guard struct {
	ranges []netip.Prefix
	hosts  []string // lower case, with or without a port
}

func newGuard(allow []string) (*guard, error) {
	g := &guard{}
	for _, entry := range allow {
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			g.ranges = append(g.ranges, prefix)
		} else if entry == "" || strings.ContainsAny(entry, "/* ,") {
			return nil, fmt.Errorf("cannot allow %q: give a host, an address or a range such as 192.168.1.0/24", entry)
		} else {
			g.hosts = append(g.hosts, strings.ToLower(entry))
		}
	}
	return g, nil
}

func (g *guard) lists(hostPort string) bool {
	hostPort = strings.ToLower(hostPort)
	host, _, _ := net.SplitHostPort(hostPort)
	return slices.Contains(g.hosts, hostPort) || slices.Contains(g.hosts, host)
}

func (g *guard) check(address string) error {
	to, err := netip.ParseAddrPort(address)
	if err == nil && (isPublic(to.Addr()) || within(g.ranges, canonical(to.Addr())) || g.lists(address)) {
		return nil
	}
	return fault.New(NotPublic, "%s is not a public address, and the settings do not allow it", address)
}

// privateEndings are the ends of names that only a private network resolves.
var privateEndings = []string{".localhost", ".local", ".localdomain", ".lan", ".home", ".home.arpa", ".internal", ".corp", ".test", ".ts.net"}

// LooksPrivate reports whether a link, as written, leads to a host that is neither public nor in allow. It looks no name
// up, so it serves to route a message, and only the guard decides what is read.
func LooksPrivate(link string, allow []string) bool {
	address, _ := Address(link) // what is no address has no host
	to, err := url.Parse(address)
	if err != nil {
		return false
	}
	g, err := newGuard(allow)
	if err != nil {
		g = &guard{} // reading the link reports the setting
	}
	host := strings.TrimSuffix(strings.ToLower(to.Hostname()), ".")
	hostPort := net.JoinHostPort(host, cmp.Or(to.Port(), map[string]string{"http": "80"}[to.Scheme], "443"))
	if _, err := netip.ParseAddr(host); err == nil {
		return g.check(hostPort) != nil
	}
	endsWith := func(ending string) bool { return strings.HasSuffix(host, ending) }
	return !g.lists(hostPort) && (!strings.Contains(host, ".") || slices.ContainsFunc(privateEndings, endsWith))
}

func (g *guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if strings.Contains(address, ".invalid:") { // reserved, so no name server is asked
		return nil, fault.New(Unreachable, "there is no host %s", address)
	}
	dialer := net.Dialer{Timeout: 15 * time.Second}
	if !g.lists(address) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error { return g.check(resolved) }
	}
	return dialer.DialContext(ctx, network, address)
}

// transport ignores the environment's proxy, which would hide the real address from the guard.
func transport(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext: dial, DisableKeepAlives: true, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: 15 * time.Second, MaxResponseHeaderBytes: 1 << 20,
	}
}
