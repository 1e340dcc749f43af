package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"

	"bridge/host/sys/files"
)

// MaxUpload is the largest file that the hosted Bot API takes.
const MaxUpload = 50_000_000

// MaxDownload is the largest file that the bridge takes. Only a server in local mode gives more than 20 MB.
const MaxDownload = 2 << 30

// ErrOverLimit refuses a larger one.
var ErrOverLimit = errors.New("the file is over the limit of 2 GB")

// Upload is a file as the value of a call's field. It is read afresh on each attempt.
type Upload struct{ Name, Path string }

// newUpload streams the form, so a large file is never held in memory.
func newUpload(ctx context.Context, address string, params Params) (*http.Request, error) {
	reader, writer := io.Pipe()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, reader)
	if err != nil {
		return nil, err
	}
	form := multipart.NewWriter(writer)
	req.Header.Set("Content-Type", form.FormDataContentType())
	go func() {
		for name, value := range params {
			if err := writeField(form, name, value); err != nil {
				writer.CloseWithError(err)
				return
			}
		}
		writer.CloseWithError(form.Close())
	}()
	return req, nil
}

func writeField(form *multipart.Writer, name string, value any) error {
	switch value := value.(type) {
	case string:
		return form.WriteField(name, value)
	case Upload:
		part, err := form.CreateFormFile(name, value.Name)
		if err == nil {
			err = files.CopyTo(part, value.Path)
		}
		return err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return form.WriteField(name, string(data))
}

// Open makes one attempt at the content of a file that was sent to the bot. Its errors are like Call's, or ErrOverLimit.
func (c *Client) Open(ctx context.Context, fileID string) (io.ReadCloser, error) {
	// A server in local mode answers only once it has the whole file, so only ctx limits the wait.
	file, err := c.Call(ctx, "getFile", Params{"file_id": fileID})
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
	} else if resp.ContentLength > MaxDownload {
		_ = resp.Body.Close()
		return nil, ErrOverLimit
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
