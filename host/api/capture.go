package api

import "bridge/host/script"

type captureServices struct{}

func captureModules() []script.Module { return nil }

func captureEvents() []Event { return nil }
