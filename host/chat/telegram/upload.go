package telegram

import (
	"context"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"

	"bridge/host/sys/files"
)

// MaxUpload is the largest file that the hosted Bot API takes.
const MaxUpload = 50_000_000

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
