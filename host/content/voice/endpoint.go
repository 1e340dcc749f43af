package voice

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

const (
	maxAnswer = 4 << 20  // bytes of a transcript
	maxAudio  = 64 << 20 // bytes of one spoken piece
)

// post calls /audio/NAME and copies the answer to dst. The URL may be a bare host, an API's base,
// or the whole address.
func (j job) post(ctx context.Context, name, contentType string, body io.Reader, dst io.Writer, limit int64) error {
	u, err := url.Parse(j.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fault.New(BadConfig, "the url must start with http:// or https://")
	}
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/v1"
	}
	if !strings.HasSuffix(u.Path, "/audio/"+name) {
		u = u.JoinPath("audio", name)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), body)
	if err != nil {
		return err
	}
	req.Close = true // no connection is left open in an idle daemon
	req.Header.Set("Content-Type", contentType)
	if j.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+j.APIKey)
	}
	// A round trip follows no redirect, so the recording and the key go to this host only.
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return fault.New(Unreachable, "cannot reach %s: %v", u.Host, err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return j.refusal(u.Host, resp)
	}
	return files.CopyAtMost(dst, resp.Body, limit, fault.New(Failed, "%s answered with more than %d MB", u.Host, limit>>20))
}

func (j job) refusal(host string, resp *http.Response) error {
	code := Failed
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		code = Refused
	case http.StatusTooManyRequests:
		code = RateLimit
	case http.StatusRequestEntityTooLarge:
		code = TooLong
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 4096)) // the status says enough without it
	text := string(body)
	if j.APIKey != "" {
		text = strings.ReplaceAll(text, j.APIKey, "[key]")
	}
	return fault.New(code, "%s answered HTTP %d: %s", host, resp.StatusCode, ending(text))
}
