package api

import "bridge/host/script"

type usageServices struct{}

func usageModules() []script.Module { return nil }

func usageEvents() []Event { return nil }
