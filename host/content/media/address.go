package media

import (
	"fmt"
	"strings"
)

// Address completes a link that was typed without its scheme. It refuses a bare word, which is far more often a slip
// than a host, and would be sent to the name server.
func Address(link string) (string, error) {
	start := link
	if end := strings.IndexAny(link, "/?#"); end >= 0 {
		start = link[:end]
	}
	switch {
	case strings.HasSuffix(start, ":"):
		return link, nil
	case strings.Contains(strings.Trim(start, "."), "."):
		return "https://" + link, nil
	}
	return "", fmt.Errorf("%.60q is not a link: give one that starts with http:// or https://", link)
}
