package media

import (
	"fmt"
	"testing"

	"bridge/tests/must"
)

func TestAnAddressNeedsASchemeOrADot(t *testing.T) {
	for _, link := range []string{"http://nas/page", "https://example.com", "file:///notes"} {
		equal(t, must.Get(Address(link)), link)
	}
	for _, link := range []string{"example.com", "example.com/a:?b", "127.0.0.1:8080"} {
		equal(t, must.Get(Address(link)), "https://"+link)
	}
	for _, word := range []string{"nonsense", "nonsense.", "", "nas:8080", "notes/a.md", "./a.md", "/a.md", "what?a.b"} {
		_, err := Address(word)
		equal(t, fmt.Sprint(err), `"`+word+`" is not a link: give one that starts with http:// or https://`)
	}
}
