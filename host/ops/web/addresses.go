package web

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// defaultAddr is used when BRIDGE_WEB_ADDR is not set.
const defaultAddr = "127.0.0.1:7483"

// ParseAddr reads the value of BRIDGE_WEB_ADDR, which must be a loopback address with a port.
func ParseAddr(setting string) (netip.AddrPort, error) {
	text := cmp.Or(setting, defaultAddr)
	if port, ok := strings.CutPrefix(text, "localhost:"); ok {
		text = "127.0.0.1:" + port
	}
	addr, err := netip.ParseAddrPort(text)
	if err != nil || !addr.Addr().IsLoopback() {
		return netip.AddrPort{}, fmt.Errorf("BRIDGE_WEB_ADDR must be a loopback address with a port, such as %s; "+
			"other devices reach the dashboard through Tailscale, which is found by itself", defaultAddr)
	}
	return addr, nil
}

// link is a network interface that is up.
type link struct {
	name  string
	addrs []netip.Addr
}

// links lists the interfaces that are up. One that cannot be read is left out until the next look.
func links() (found []link) {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp == 0 {
			continue
		}
		l := link{name: i.Name}
		addrs, _ := i.Addrs()
		for _, addr := range addrs {
			if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
				l.addrs = append(l.addrs, prefix.Addr())
			}
		}
		found = append(found, l)
	}
	return found
}

// tailscaleAddr picks this computer's IPv4 address on its tailnet. Carriers use the same range and other VPNs on
// macOS the same names, so it takes the name and the range, and on macOS Tailscale's own IPv6 prefix as well.
func tailscaleAddr(goos string, links []link) (netip.Addr, bool) {
	v4, notV4 := netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("100.115.92.0/23")
	v6 := netip.MustParsePrefix("fd7a:115c:a1e0::/48")
	for _, l := range links {
		named := l.name == "tailscale0"
		switch goos {
		case "windows":
			named = l.name == "Tailscale"
		case "darwin":
			named = strings.HasPrefix(l.name, "utun") && slices.ContainsFunc(l.addrs, v6.Contains)
		}
		for _, addr := range l.addrs {
			if named && v4.Contains(addr) && !notV4.Contains(addr) {
				return addr, true
			}
		}
	}
	return netip.Addr{}, false
}
