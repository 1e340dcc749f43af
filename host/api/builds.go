package api

import "bridge/host/script"

type buildServices struct{}

func buildModules() []script.Module { return nil }

func buildEvents() []Event { return nil }
