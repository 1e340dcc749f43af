package api

import (
	"encoding/json"
	"strings"

	"bridge/host/script"
	"bridge/host/sys/fault"
)

const maxJSONBytes = 16 << 20

var jsonModule = module("json",
	"Reads and writes JSON.",
	declare("encode", script.Pure, `Writes plain data as JSON, with sorted keys.

		A table with the keys 1, 2, 3 and so on is an array, and nil or a gap in it is null. An empty table is an
		object, unless the bridge made it as a list: `+"`bridge.json.decode(\"[]\")`"+` gives an empty array.`, jsonEncode),
	declare("decode", script.Pure, `Reads up to 16 MiB of JSON.

		Returns the value. The code is "invalid" or "too_large".

		null becomes nil, so it leaves a gap in an array. A whole number of 2^53 or more, which Lua cannot hold
		exactly, becomes a string of its digits.`, jsonDecode).MayFail(),
)

func jsonEncode(_ call, a struct {
	Value   any `json:"value,omitempty" doc:"Plain data."`
	Options struct {
		Pretty bool `json:"pretty,omitempty" doc:"Whether to break lines and indent."`
	} `json:"options,omitempty" doc:"How to write it."`
}) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if a.Options.Pretty {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(a.Value); err != nil {
		return "", err
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

func jsonDecode(_ call, a oneText) (json.RawMessage, error) {
	if len(a.Text) > maxJSONBytes {
		return nil, fault.New("too_large", "the JSON is larger than %d MiB", maxJSONBytes>>20)
	}
	var value json.RawMessage
	if err := json.Unmarshal([]byte(a.Text), &value); err != nil {
		return nil, fault.New("invalid", "not valid JSON: %v", err)
	}
	return value, nil
}
