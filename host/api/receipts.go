package api

import "bridge/host/script"

func scriptModules() []script.Module { return nil }
