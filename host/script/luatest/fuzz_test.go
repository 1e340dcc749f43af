package luatest

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/tests/must"
)

// FuzzTimePhrase reads any text at any moment. It gives future times in order, or a reason, or nothing, within a small
// budget, and a subject made of what was typed.
func FuzzTimePhrase(f *testing.F) {
	for i, text := range []string{
		"in 1h30", "two and a half days from now", "tomorrow at half past five pm", "friday next week, 17:30:15 cet",
		"2030-03-10T02:30z", "on the 29th of february 2032 at noon", "5/3/31 tonight at 1", "no, make it 5:00\u202fp.m.",
		"in 18 months", "0000-01-01", "31/12/9999", "quarter to twelve in the morning", "remind me to call Zoë at 5 about the keys, thanks",
		"tomorrow please set a reminder: to email Sun at 5", "remind me every monday to stretch", "12 midnight the day after tmrw",
		"remind me to " + strings.Repeat("語 ", 120) + "in 2h",
	} {
		f.Add(text, uint32(1893456000+i*2_000_003), uint8(i))
	}
	const reader = `return { read = function(how, ...) return require("stdlib.when")[how](...) or { unread = true } end }`
	set := must.Get(must.Get(Compile(nil)).WithFile("reader", "reader", fstest.MapFS{"r.lua": {Data: []byte(reader)}}, "r.lua"))
	zones := []string{"UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Apia"}
	f.Fuzz(func(t *testing.T, text string, now uint32, zone uint8) {
		if !utf8.ValidString(text) {
			return // no message is
		}
		state := set.NewState(t.Context(), script.Options{API: api.API(), Host: new(World).env(), Steps: 5_000_000})
		defer state.Close()
		options := map[string]any{"now": float64(now), "zone": zones[int(zone)%len(zones)]}
		for _, call := range [][2]string{{"parse", text}, {"correction", text}, {"request", text}, {"request", "remind me " + text}} {
			var got struct {
				Unread  bool            `json:"unread,omitempty"`
				Times   []float64       `json:"times,omitempty"`
				Problem string          `json:"problem,omitempty"`
				What    string          `json:"what,omitempty"`
				Repeats json.RawMessage `json:"repeats,omitempty"`
			}
			if err := state.Call("reader", "read", &got, call[0], call[1], options); err != nil {
				t.Fatalf("%q: %v", call, err)
			}
			sound, previous := got.Unread || (len(got.Times) == 0) == (got.Problem != ""), float64(now)
			for _, time := range got.Times {
				sound, previous = sound && time > previous, time
			}
			if !sound || !utf8.ValidString(got.What) || !lessOnePiece(call[1], got.What) {
				t.Fatalf("%q with %v gives %+v", call, options, got)
			}
		}
	})
}

// lessOnePiece reports whether part is a stretch of text, from which at most one piece was cut.
func lessOnePiece(text, part string) bool {
	for i := len(part); i >= 0; i-- {
		if _, rest, ok := strings.Cut(text, part[:i]); ok && strings.Contains(rest, part[i:]) {
			return true
		}
	}
	return false
}
