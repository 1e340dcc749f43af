package api

import (
	"encoding/json"

	"bridge/host/script"
	"bridge/host/store"
)

// ScriptValues is the part of the database that scripts keep their data in.
const ScriptValues store.Space = "script"

const (
	maxKey   = 1 << 10
	maxValue = 1 << 20
)

type keyArg struct {
	Key string `json:"key" doc:"The value's name, at most 1 KB."`
}

var storeModule = module("store",
	"Plain data that outlasts handlers, reloads and restarts. Globals do not: each event runs in a fresh Lua state. "+
		"A value may take 1 MB as JSON, and is on disk when the call returns.",
	declare("get", script.Effect, "Reads a value.\n\nReturns the value, or nil.", storeGet),
	declare("set", script.Effect, "Writes or removes a value.", storeSet).AtMost(maxWrites),
	declare("update", script.Effect, "Changes a value atomically.\n\nReturns the new value.\n\n"+
		"If another handler writes the key meanwhile, change is called again, so it should do nothing else.", storeUpdate).AtMost(maxWrites),
	declare("keys", script.Effect, "Lists keys.\n\nReturns them in order.",
		func(c call, a struct {
			Prefix string `json:"prefix,omitempty" doc:"What the keys must start with."`
		}) ([]string, error) {
			return ScriptValues.Keys(c.DB, a.Prefix)
		}),
)

func storeGet(c call, a keyArg) (value json.RawMessage, err error) {
	_, err = ScriptValues.Get(c.DB, a.Key, &value)
	return value, err
}

func checkStored(key string, value json.RawMessage) error {
	if len(key) > maxKey || len(value) > maxValue {
		return script.Misuse("a key may take 1 KB and a value 1 MB, and these take %d and %d bytes", len(key), len(value))
	}
	return nil
}

func storeSet(c call, a struct {
	keyArg
	Value json.RawMessage `json:"value,omitempty" doc:"Plain data, or nil to remove the key."`
}) (none, error) {
	if err := checkStored(a.Key, a.Value); err != nil {
		return none{}, err
	}
	return none{}, c.DB.Do(ScriptValues.Set(a.Key, a.Value))
}

func storeUpdate(c call, a struct {
	keyArg
	Change script.Callback `json:"change" lua:"fun(old: any): any" doc:"Gets the old value or nil, and returns the new one or nil."`
}) (json.RawMessage, error) {
	return ScriptValues.Update(c.DB, a.Key, func(old json.RawMessage) (value json.RawMessage, err error) {
		if err := a.Change.Call(&value, old); err != nil {
			return nil, err
		}
		return value, checkStored(a.Key, value)
	})
}
