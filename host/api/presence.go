package api

import "bridge/host/script"

type presenceServices struct{}

func presenceModules() []script.Module { return nil }

func presenceEvents() []Event { return nil }
