package mcp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

const (
	maxRequest = 16 << 20
	tailKept   = 1 << 10 // of a request over the limit, since some clients write the id last
)

// requests passes on lines within the limit, and answers longer ones itself: the SDK would end the session at one.
type requests struct {
	io.Closer
	in      *bufio.Reader
	out     io.Writer // shared with the SDK; each side writes a message in one call
	pending []byte
}

func (r *requests) Read(p []byte) (int, error) {
	for len(r.pending) == 0 {
		head, tail, err := r.line()
		if tail != nil {
			err = r.refuse(idOf(head, tail))
		} else if r.pending = head; len(head) > 0 {
			break // an error comes again with the next line
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, r.pending)
	if r.pending = r.pending[n:]; len(r.pending) == 0 {
		r.pending = nil // frees a long line
	}
	return n, nil
}

// line reads a line into head. Of one that is over the limit it keeps only the two ends.
func (r *requests) line() (head, tail []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = r.in.ReadSlice('\n')
		if tail == nil {
			if head = append(head, piece...); len(head) > maxRequest {
				tail = append(tail, head[len(head)-tailKept:]...)
			}
		} else {
			tail = append(tail[len(tail)-tailKept:], piece...)
		}
	}
	return head, tail, err
}

// idOf returns a request's id as JSON. No brace may follow one in the tail but the request's own.
func idOf(head, tail []byte) string {
	if last := regexp.MustCompile(`[,{]\s*"id"\s*:\s*(-?\d+|"[^"\\]*")[^{}]*}\s*$`).FindSubmatch(tail); last != nil {
		return string(last[1])
	}
	if id := gjson.GetBytes(head, "id"); id.Exists() && gjson.Valid(id.Raw) {
		return id.Raw
	}
	return "null"
}

func (r *requests) refuse(id string) error {
	_, err := fmt.Fprintf(r.out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"the request is over the limit of %d MB: `+
		`send long text as a file"}}`+"\n", id, jsonrpc.CodeInvalidRequest, maxRequest>>20)
	return err
}
