package luatest

import (
	"testing"

	"bridge/host/chat"
	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/host/script/loader"
	"bridge/tests/must"
)

// BenchmarkEvent measures a message's whole way through a fresh state, with a host that does nothing.
func BenchmarkEvent(b *testing.B) {
	scripts := must.Get(Load(b.Context(), must.Get(Compile(nil)), nil, nil))
	options := script.Options{API: api.API()}
	options.Host = new(World).env()
	options.Double = func(_ *script.Call, name string, _ []any, _ func() (any, error)) (any, error) {
		if name == "chat.send" || name == "inbox.said" {
			return 1, nil
		}
		return nil, nil
	}
	for name, msg := range map[string]chat.Message{
		"command": {Content: chat.Content{Kind: "text", Text: "/start"}, Typed: "/start", Command: "start", Owner: true},
		"thanks":  {Content: chat.Content{Kind: "text", Text: "thanks"}, Typed: "thanks", Owner: true},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				state := scripts.Set.NewState(b.Context(), options)
				err := state.Load(loader.BootModule, "load", scripts.Plan)
				if err == nil {
					err = state.Call(loader.BootModule, "dispatch", nil, "message", &msg, msg.Place)
				}
				if state.Close(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
