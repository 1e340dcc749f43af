// Package telegram speaks the Bot API: calls, the poll loop and the reading of updates.
package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/sys/files"
)

// maxResponse is far above a full batch of 100 updates.
const maxResponse = 64 << 20

// Params are the fields of a call.
type Params map[string]any

// API is the Bot API, or the terminal standing in for it.
type API interface {
	// Call makes one attempt and returns the result. A field may be an Upload.
	// It ends with ctx, and every failure is an *Error that is free of the token.
	Call(ctx context.Context, method string, params Params) (gjson.Result, error)
}

// Error is a failed call.
type Error struct {
	Status      int // 0 when no answer came
	Description string
	RetryAfter  time.Duration
	MigrateTo   int64
	InDoubt     bool // no answer came, but the request went out and may have been carried out
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "cannot reach Telegram: " + e.Description
	}
	return fmt.Sprintf("Telegram answered %d: %s", e.Status, e.Description)
}

// Says reports whether the description holds a lower-case phrase.
func (e *Error) Says(phrase string) bool {
	return strings.Contains(strings.ToLower(e.Description), phrase)
}

// BadToken reports whether Telegram does not know the token.
func (e *Error) BadToken() bool {
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusNotFound
}

// AsError returns the *Error in err, or one with no status that describes it.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Description: err.Error()}
}

// Client calls a Bot API server over HTTP.
type Client struct {
	server, token string
	redact        func(string) string
	http          *http.Client
}

// NewClient returns a client whose every error passes through redact.
func NewClient(server, token string, redact func(string) string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 4
	// With HTTP/2, one connection that died in sleep would hold up every call.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	transport.TLSClientConfig = nil
	return &Client{server: server, token: token, redact: redact, http: &http.Client{Transport: transport}}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Call implements API.
func (c *Client) Call(ctx context.Context, method string, params Params) (gjson.Result, error) {
	var wrote atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaders: func() { wrote.Store(true) },
	})
	status, data, err := c.post(ctx, method, params)
	if err != nil {
		return gjson.Result{}, c.unreachable(err, wrote.Load())
	}
	if !gjson.ValidBytes(data) {
		// A proxy's page may echo the path, so none of it is kept. Its refusals may pass, except that of a size.
		e := &Error{Status: http.StatusBadGateway, Description: fmt.Sprintf("HTTP %d %s, without JSON", status, http.StatusText(status))}
		if status == http.StatusRequestEntityTooLarge {
			e.Status = status
		}
		return gjson.Result{}, e
	}
	body := gjson.ParseBytes(data)
	if body.Get("ok").Bool() {
		return body.Get("result"), nil
	}
	return gjson.Result{}, &Error{
		Status:      max(status, int(body.Get("error_code").Int())),
		Description: c.redact(body.Get("description").String()),
		RetryAfter:  time.Duration(body.Get("parameters.retry_after").Int()) * time.Second,
		MigrateTo:   body.Get("parameters.migrate_to_chat_id").Int(),
	}
}

func (c *Client) unreachable(err error, inDoubt bool) *Error {
	if !errors.Is(err, context.Canceled) {
		c.Close() // the others are likely dead too
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return &Error{Description: c.redact(err.Error()), InDoubt: inDoubt}
}

func (c *Client) post(ctx context.Context, method string, params Params) (int, []byte, error) {
	req, err := newRequest(ctx, c.server+"/bot"+c.token+"/"+method, params)
	if err != nil {
		return 0, nil, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := files.ReadAtMost(resp.Body, maxResponse, fmt.Errorf("the answer is over the limit of %d MB", maxResponse>>20))
	return resp.StatusCode, data, err
}

func newRequest(ctx context.Context, address string, params Params) (*http.Request, error) {
	for _, value := range params {
		if _, ok := value.(Upload); ok {
			return newUpload(ctx, address, params)
		}
	}
	if params == nil {
		params = Params{}
	}
	data, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(data))
	if err == nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, err
}

// Ask makes a short call with a time limit.
func Ask(ctx context.Context, api API, method string, params Params) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return api.Call(ctx, method, params)
}
