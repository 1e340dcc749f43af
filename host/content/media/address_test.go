package media

import (
	"fmt"
	"testing"

	"bridge/tests/check"
	"bridge/tests/must"
)

func TestAnAddressNeedsASchemeOrADot(t *testing.T) {
	for _, link := range []string{"http://nas/page", "https://example.com", "file:///notes"} {
		check.Equal(t, must.Get(Address(link)), link)
	}
	for _, link := range []string{"example.com", "example.com/a:?b", "127.0.0.1:8080"} {
		check.Equal(t, must.Get(Address(link)), "https://"+link)
	}
	for _, word := range []string{"nonsense", "nonsense.", "", "nas:8080", "notes/a.md", "./a.md", "/a.md", "what?a.b"} {
		_, err := Address(word)
		check.Equal(t, fmt.Sprint(err), `"`+word+`" is not a link: give one that starts with http:// or https://`)
	}
}

func TestALinkLooksPrivateByItsHostUnlessThatIsAllowed(t *testing.T) {
	allow := []string{"192.168.1.0/24", "wiki.lan:8080", "nas", "10.0.0.9:80"}
	for link, private := range map[string]bool{
		"http://localhost:3000/cart": true, "http://127.0.0.1": true, "http://[::1]:8080/": true, "https://10.1.2.3/x": true,
		"http://100.100.1.1": true, "http://jenkins/job/1": true, "https://Grafana.Internal./d": true, "http://wiki.lan": true,
		"https://box.tail1.ts.net": true, "file:///etc/hosts": true, "https://example.com@localhost/": true, "nonsense": true,
		"https://example.com": false, "example.com/a": false, "https://8.8.8.8": false, "https://local.example.com": false,
		"https://example.com/a.local": false, "https://example.com/100%": false,
		"http://192.168.1.7": false, "http://wiki.lan:8080/a": false, "http://NAS:5000": false, "http://10.0.0.9/": false,
	} {
		check.Equal(t, fmt.Sprint(link, " ", LooksPrivate(link, allow)), fmt.Sprint(link, " ", private))
	}
}
