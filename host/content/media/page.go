package media

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

const (
	maxPageBytes = 10 << 20
	pageTimeout  = 30 * time.Second
	userAgent    = "Mozilla/5.0 (compatible; bridge)"
	maxHops      = 10 // requests for one link, through redirects and refreshes
)

// page reads a link over HTTP. Kind is Video, with or without an error, if yt-dlp should look too.
func (f fetcher) page(ctx context.Context, u *url.URL) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(pageTimeout, func() { cancel(fault.New(Timeout, "the page took over %v", pageTimeout)) })
	defer deadline.Stop()
	// Some sites redirect in a circle until their cookie comes back. The jar lasts one link.
	jar, _ := cookiejar.New(nil) // it never fails
	hops := 0
	hop := func(*http.Request, []*http.Request) error {
		if hops++; hops >= maxHops {
			return fault.New(Unreachable, "stopped after %d redirects", maxHops)
		}
		return nil
	}
	client := &http.Client{Transport: transport(f.guard.dial), Jar: jar, CheckRedirect: hop}
	for {
		resp, err := get(ctx, client, u)
		if err != nil {
			return Result{}, err
		}
		r, next, err := f.read(ctx, resp, deadline)
		if !next.replaces(r) {
			return r, err
		} else if err := hop(nil, nil); err != nil {
			return Result{}, err
		}
		u = next.to
	}
}

// read makes a result of one response, and says where that wants to lead on to. A file is free of the deadline.
func (f fetcher) read(ctx context.Context, resp *http.Response, deadline *time.Timer) (r Result, next refresh, err error) {
	defer func() { _ = resp.Body.Close() }()

	body := bufio.NewReader(resp.Body)
	contentType := resp.Header.Get("Content-Type")
	mediaType, _, _ := mime.ParseMediaType(contentType)
	if mediaType == "" || strings.HasSuffix(mediaType, "/octet-stream") {
		start, _ := body.Peek(512) // a read error comes again below
		mediaType, _, _ = mime.ParseMediaType(http.DetectContentType(start))
	}
	r.URL = resp.Request.URL.String()
	family, subtype, _ := strings.Cut(mediaType, "/")
	switch {
	case family == "video" || family == "audio" || subtype == "ogg" || strings.HasSuffix(subtype, "mpegurl") || subtype == "dash+xml":
		r.Kind, err = Video, fault.New(Unsupported, "the link is %s, not a page", mediaType)
	case IsShown(mediaType) && f.Dir != "":
		deadline.Stop()
		r.Kind = File
		// The name is ours: of what the server says, only a type that IsShown reaches the path.
		r.Path, err = files.Create(f.Dir, "download-*."+subtype, func(file *os.File) error {
			return copyAtMost(file, body, resp.ContentLength, f.MaxBytes)
		})
	case subtype == "html" || subtype == "xhtml+xml":
		if r.Text, err = f.text(body, resp.ContentLength, contentType, true); err == nil {
			next = findRefresh(resp.Header.Get("Refresh"), r.Text, resp.Request.URL)
			r, err = readArticle(ctx, r.Text, resp.Request.URL)
		}
	case family == "text" || strings.HasSuffix(subtype, "json") || strings.HasSuffix(subtype, "xml"):
		r.Kind, next = Text, findRefresh(resp.Header.Get("Refresh"), "", resp.Request.URL)
		r.Text, err = f.text(body, resp.ContentLength, contentType, false)
	default:
		err = fault.New(Unsupported, "files of the type %s cannot be read", mediaType)
	}
	return r, next, err
}

func get(ctx context.Context, client *http.Client, u *url.URL) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, fault.New(BadURL, "%v", err)
	}
	req.Header.Set("User-Agent", userAgent)
	req.Header.Set("Accept", "text/html,*/*;q=0.8")
	resp, err := client.Do(req)
	if err != nil {
		return nil, unreachable(err)
	}
	if resp.StatusCode/100 != 2 {
		_ = resp.Body.Close()
		return nil, fault.New(cmp.Or(statusReasons[resp.StatusCode], Failed), "the site answered HTTP %d", resp.StatusCode)
	}
	return resp, nil
}

// unreachable names a failure to connect that has no more exact reason.
func unreachable(err error) error {
	if reason, _ := explain(err); reason != Failed {
		return err
	}
	return fault.New(Unreachable, "%v", err)
}

var statusReasons = map[int]string{
	http.StatusUnauthorized:               LoginWall,
	http.StatusPaymentRequired:            Refused,
	http.StatusForbidden:                  Refused,
	http.StatusNotFound:                   NotFound,
	http.StatusGone:                       NotFound,
	http.StatusTooManyRequests:            RateLimit,
	http.StatusUnavailableForLegalReasons: GeoBlock,
}

// IsShown reports whether an agent can be shown a file of this type as it is.
func IsShown(mediaType string) bool {
	return slices.Contains([]string{"application/pdf", "image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

func (f fetcher) text(body io.Reader, length int64, contentType string, isHTML bool) (string, error) {
	var raw bytes.Buffer
	if err := copyAtMost(&raw, body, length, min(f.MaxBytes, maxPageBytes)); err != nil {
		return "", err
	}
	return decode(raw.Bytes(), contentType, isHTML)
}

// copyAtMost refuses a body by its declared length, or else as soon as it passes the limit.
func copyAtMost(dst io.Writer, body io.Reader, length, limit int64) error {
	tooBig := fault.New(TooBig, "the content is over the limit of %d bytes", limit)
	if length > limit {
		return tooBig
	}
	return files.CopyAtMost(dst, body, limit, tooBig)
}
