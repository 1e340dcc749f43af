package api

import "bridge/host/script"

type sessionServices struct{}

func sessionModules() []script.Module { return nil }

func sessionEvents() []Event { return nil }
