package telegram

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
)

// Open makes one attempt at the content of a file that was sent to the bot. Its errors are like Call's.
func (c *Client) Open(ctx context.Context, fileID string) (io.ReadCloser, error) {
	file, err := Ask(ctx, c, "getFile", Params{"file_id": fileID})
	if err != nil {
		return nil, err
	}
	path := file.Get("file_path").String()
	if filepath.IsAbs(path) {
		return c.openLocal(path)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.server+"/file/bot"+c.token+"/"+path, nil)
	if err != nil {
		return nil, c.unreachable(err, false)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.unreachable(err, false)
	}
	if resp.StatusCode != http.StatusOK {
		_ = resp.Body.Close()
		return nil, &Error{Status: resp.StatusCode, Description: http.StatusText(resp.StatusCode)}
	}
	return resp.Body, nil
}

// openLocal reads from the disk of a server in local mode, whose folders are named after the token.
func (c *Client) openLocal(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		reason := fmt.Sprintf("the Bot API server's folder must be readable here under the same path: %v", err)
		return nil, &Error{Status: http.StatusNotFound, Description: c.redact(reason)}
	}
	return file, nil
}
