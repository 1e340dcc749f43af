package media

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// A refresh within this many seconds leaves no time to read a long page, or a short one. A later one is a timer.
const longPageSeconds, shortPageSeconds = 10, 60

var refreshSyntax = regexp.MustCompile(`(?is)^\s*([\d.]+)(?:\s*[;,]|\s|$)\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))`)

// refresh is a page's wish to be replaced by another.
type refresh struct {
	to       *url.URL // nil if it has none, or only reloads itself
	seconds  float64
	noscript bool
}

// findRefresh reads the Refresh header, or else the first meta element to the same effect.
func findRefresh(header, page string, u *url.URL) refresh {
	match, base, noscript := refreshSyntax.FindStringSubmatch(header), u, false
	for n, within := range tags(page) {
		if match != nil {
			break
		}
		if n.Data == "base" && base == u {
			href, _ := u.Parse(rawAttribute(n, "href")) // a bad one is none
			base = cmp.Or(href, u)
		} else if n.Data == "meta" && attribute(n, "http-equiv") == "refresh" {
			match, noscript = refreshSyntax.FindStringSubmatch(rawAttribute(n, "content")), within
		}
	}
	if match == nil {
		return refresh{}
	}
	link := strings.TrimSpace(match[2] + match[3] + match[4])
	to, err := base.Parse(link)
	if err != nil || link == "" || to.Scheme == u.Scheme && to.Host == u.Host && to.RequestURI() == u.RequestURI() {
		return refresh{}
	}
	to.RawQuery = strings.ReplaceAll(to.RawQuery, " ", "%20")
	seconds, _ := strconv.ParseFloat(match[1], 64) // dots alone are 0
	return refresh{to, seconds, noscript}
}

// replaces reports whether what was read is only a stub. A real page may send away browsers without scripts, open an
// app, or end a session after a while.
func (r refresh) replaces(read Result) bool {
	switch {
	case r.to == nil:
		return false
	case r.noscript || r.to.Scheme != "http" && r.to.Scheme != "https":
		return len(read.Text) <= shortText && read.Kind != Video
	case len(read.Text) <= shortText:
		return r.seconds <= shortPageSeconds || read.Text == ""
	}
	return r.seconds <= longPageSeconds
}
