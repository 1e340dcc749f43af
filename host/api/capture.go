package api

import (
	"context"

	"bridge/host/chat"
	"bridge/host/script"
)

type captureServices struct {
	// Download saves an attachment in a folder under a safe name, and returns its path. See download.Downloader.Save.
	Download func(ctx context.Context, file chat.Attachment, dir string) (string, error)
}

func captureModules() []script.Module { return nil }

func captureEvents() []Event { return nil }
