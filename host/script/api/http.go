package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"bridge/host/script"
	"bridge/host/sys/fault"
)

const (
	maxHTTPBody        = 16 << 20
	defaultHTTPTimeout = 30 * time.Second
)

type httpOptions struct {
	URL     string            `json:"url" doc:"An http or https address."`
	Method  string            `json:"method,omitempty" doc:"The method; by default GET, or POST when there is a body."`
	Headers map[string]string `json:"headers,omitempty" doc:"Headers to send."`
	Query   map[string]any    `json:"query,omitempty" lua:"table<string, string|number|boolean>" doc:"Values to escape and add to the address."`
	Body    *string           `json:"body" doc:"The bytes to send."`
	JSON    json.RawMessage   `json:"json,omitempty" doc:"Plain data to send as JSON, instead of body."`
	Timeout script.Duration   `json:"timeout,omitempty" doc:"The time limit for the whole exchange; by default 30 seconds."`
}

type httpResponse struct {
	Status  int               `json:"status" doc:"The status, such as 200."`
	OK      bool              `json:"ok" doc:"Whether the status is from 200 to 299."`
	Headers map[string]string `json:"headers" doc:"The headers, by lower-case name. Repeated ones are joined with commas."`
	Body    string            `json:"body" doc:"The bytes of the body."`
}

var httpModule = module("http",
	"Calls web services.",
	declare("request", script.Waits, `Sends a request and reads the response.

		Returns the response, whatever its status. The code is "invalid", "timeout", "too_large" or "network".

		The response's body may hold 16 MiB. Up to ten redirects are followed, and HTTPS_PROXY is obeyed.`, httpRequest),
)

func httpRequest(c call, a struct {
	Options httpOptions `json:"options" doc:"The request."`
}) (httpResponse, error) {
	limit := cmp.Or(a.Options.Timeout, defaultHTTPTimeout)
	ctx, cancel := context.WithTimeout(c.Ctx, limit)
	defer cancel()
	request, err := a.Options.build(ctx)
	if err != nil {
		return httpResponse{}, err
	}
	response, err := httpExchange(request)
	if fault.Code(err) != fault.Failed {
		return response, err
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return httpResponse{}, fault.New("timeout", "%s did not answer within %s", request.URL.Host, limit)
	}
	// Only the host is named, because a webhook's address is its secret.
	if full, ok := errors.AsType[*url.Error](err); ok {
		err = full.Err
	}
	return httpResponse{}, fault.New("network", "the request to %s failed: %v", request.URL.Host, err)
}

func (o httpOptions) build(ctx context.Context) (*http.Request, error) {
	address, err := o.address()
	if err != nil {
		return nil, err
	}
	method, body, header := http.MethodGet, "", http.Header{"User-Agent": {"bridge"}}
	switch {
	case o.Body != nil && o.JSON != nil:
		return nil, script.Misuse("give body or json, not both")
	case o.Body != nil:
		method, body = http.MethodPost, *o.Body
	case o.JSON != nil:
		method, body = http.MethodPost, string(o.JSON)
		header.Set("Content-Type", "application/json")
	}
	for name, value := range o.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fault.New("invalid", "the header %.60q holds a line break or another forbidden character", name)
		}
		header.Set(name, value)
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(strings.ToUpper(o.Method), method), address, strings.NewReader(body))
	if err != nil {
		return nil, script.Misuse("%v", err)
	}
	request.Header, request.Host = header, header.Get("Host")
	request.Close = true // an idle bridge keeps no connections
	return request, nil
}

func (o httpOptions) address() (string, error) {
	address, err := url.Parse(o.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", fault.New("invalid", "the url must be a valid address that starts with http:// or https://")
	}
	query := url.Values{}
	for name, value := range o.Query {
		switch value := value.(type) {
		case string, bool:
			query.Set(name, fmt.Sprint(value))
		case float64:
			query.Set(name, strconv.FormatFloat(value, 'f', -1, 64))
		default:
			return "", script.Misuse("options.query.%s must be a string, number or boolean", name)
		}
	}
	if address.RawQuery != "" && len(query) > 0 {
		address.RawQuery += "&"
	}
	address.RawQuery += query.Encode()
	return address.String(), nil
}

func httpExchange(request *http.Request) (httpResponse, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return httpResponse{}, err
	}
	defer func() { _ = response.Body.Close() }()
	headers := make(map[string]string, len(response.Header))
	for name, values := range response.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	body, err := readAtMost(response.Body, maxHTTPBody, "the response")
	return httpResponse{Status: response.StatusCode, OK: response.StatusCode/100 == 2, Headers: headers, Body: body}, err
}
