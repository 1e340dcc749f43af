package api

import (
	"encoding/json"
	"log/slog"
	"maps"
	"slices"

	"bridge/host/script"
)

const (
	maxLogChars  = 4000
	maxLogFields = 50
)

type logArgs struct {
	Message string         `json:"message" doc:"What happened."`
	Fields  map[string]any `json:"fields,omitempty" doc:"Up to 50 named values of plain data."`
}

var logModule = module("log",
	`Writes to the bridge's log.

		The message and each field are cut to 4,000 characters, and the bot's token is removed. A script's top level
		runs for every event, and so does a call there.`,
	logFunc("debug", slog.LevelDebug, "Logs a detail that helps to find a fault."),
	logFunc("info", slog.LevelInfo, "Logs something that happened."),
	logFunc("warn", slog.LevelWarn, "Logs something that may need attention."),
	logFunc("error", slog.LevelError, "Logs a failure. It does not raise."),
)

func logFunc(name string, level slog.Level, doc string) script.Func {
	return declare(name, script.Pure, doc, func(c call, a logArgs) (none, error) {
		if len(a.Fields) > maxLogFields {
			return none{}, script.Misuse("fields has more than %d keys", maxLogFields)
		}
		if !c.Log.Enabled(c.Ctx, level) {
			return none{}, nil
		}
		clean := func(text string) string { return truncateText(c.Config.Redact(text), maxLogChars) }
		var fields []slog.Attr
		for _, key := range slices.Sorted(maps.Keys(a.Fields)) {
			text, ok := a.Fields[key].(string)
			if !ok {
				encoded, _ := json.Marshal(a.Fields[key]) // plain data always encodes
				text = string(encoded)
			}
			fields = append(fields, slog.String(clean(key), clean(text)))
		}
		// The group keeps a script's fields apart from the log's own, such as level and time.
		c.Log.LogAttrs(c.Ctx, level, clean(a.Message), slog.GroupAttrs("script", fields...))
		return none{}, nil
	})
}
