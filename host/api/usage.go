package api

import (
	"bridge/host/script"
	"bridge/host/web"
)

type usageServices struct {
	Web *web.Server
}

func usageModules() []script.Module { return nil }

func usageEvents() []Event { return nil }
