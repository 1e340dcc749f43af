package media

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"runtime/metrics"
	"strings"
	"time"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"

	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
)

const (
	maxElements  = 100_000
	maxTreeBytes = 256 << 20
	// shortText is the most bytes of text that a page can have and still be only the frame around
	// a login form or a player.
	shortText = 600
)

// readArticle stops waiting when ctx ends, which the parser itself cannot be told.
func readArticle(ctx context.Context, page string, u *url.URL) (Result, error) {
	r, err := backoff.Await(ctx, func() (r Result, err error) {
		defer func() {
			if p := recover(); p != nil {
				err = fault.New(Failed, "the page could not be parsed: %v", p)
			}
		}()
		err = parseArticle(&r, page, u)
		return r, err
	})
	return r, cmp.Or(context.Cause(ctx), err)
}

func parseArticle(r *Result, page string, u *url.URL) error {
	r.URL, r.Kind = u.String(), Page
	doc, err := html.Parse(rationed{strings.NewReader(page), allocated() + maxTreeBytes})
	if fault.Code(err) == TooBig {
		return err
	} else if err != nil {
		return fault.New(Unsupported, "the page could not be parsed: %v", err)
	}
	s := survey(doc)
	if s.elements > maxElements {
		return fault.New(TooBig, "the page has over %d elements", maxElements)
	}
	parser := readability.NewParser()
	article, err := parser.ParseAndMutate(doc, u)
	if err != nil {
		return err
	}
	r.Title, r.Author, r.Description = article.Title(), article.Byline(), article.Excerpt()
	if date, err := article.PublishedTime(); err == nil {
		r.Published = date.Format(time.DateOnly)
	}
	if article.Node != nil {
		var text strings.Builder
		if err := article.RenderText(&text); err != nil {
			return err
		}
		r.Text = strings.TrimSpace(text.String())
	}
	short := len(r.Text) <= shortText
	if s.declaresVideo || s.player && short || isVideoSite(u) {
		r.Kind = Video
	}
	switch {
	case s.password && short:
		return fault.New(LoginWall, "the page is a login form")
	case r.Text == "":
		return fault.New(NoText, "the page has no readable text: it may need a browser")
	}
	return nil
}

// rationed feeds the HTML parser in small steps and stops it when it has used too much memory.
// The page's size is no bound: HTML has every unclosed <b> copied into each later paragraph, so
// 100 KB of markup can ask for gigabytes.
type rationed struct {
	page  io.Reader
	limit uint64
}

func (r rationed) Read(b []byte) (int, error) {
	if allocated() > r.limit {
		return 0, fault.New(TooBig, "the page's markup needs over %d MB to parse", maxTreeBytes>>20)
	}
	return r.page.Read(b[:min(len(b), 512)])
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// signs are what a page's markup says about it.
type signs struct {
	elements                        int
	declaresVideo, player, password bool
}

func survey(doc *html.Node) (s signs) {
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		s.elements++
		switch n.Data {
		case "video", "audio":
			s.player = true
		case "input":
			s.password = s.password || attribute(n, "type") == "password"
		case "meta":
			s.declaresVideo = s.declaresVideo || attribute(n, "property") == "og:type" && strings.HasPrefix(attribute(n, "content"), "video")
		}
	}
	return s
}

func attribute(n *html.Node, key string) string { return strings.ToLower(rawAttribute(n, key)) }

func rawAttribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
