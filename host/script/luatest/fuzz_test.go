package luatest

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf8"

	"bridge/host/schedule"
	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/tests/must"
)

var zones = []string{"UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Apia"}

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

// FuzzRepeatPhrase reads any text as /every does. Each meaning that it offers is a sound rule, whose times go forward.
func FuzzRepeatPhrase(f *testing.F) {
	for i, text := range []string{
		"weekday at 8", "other friday at 4pm cet", "2 hours from 9-17 except sunday", "last friday of every 3rd month at noon", "90 minutes",
		"the 1st and 31st, evenings", "february 29 at 2:30am", "night at 11 and 2", "hour on the hour", "0 days", "999 months", "15 min between 22 and 6",
	} {
		f.Add(text, uint32(1893456000+i*2_000_003), uint8(i))
	}
	const reader = `return { read = function(text, options)
  local reading, rules = require("stdlib.when").parse(text, options), {}
  for i, choice in ipairs(reading and reading.repeats and reading.repeats.choices or {}) do
    rules[i] = bridge.json.encode(choice.every)
  end
  return table.concat(rules, "\n")
end }`
	set := must.Get(must.Get(Compile(nil)).WithFile("reader", "reader", fstest.MapFS{"r.lua": {Data: []byte(reader)}}, "r.lua"))
	f.Fuzz(func(t *testing.T, text string, now uint32, zone uint8) {
		if !utf8.ValidString(text) {
			return
		}
		state := set.NewState(t.Context(), script.Options{API: api.API(), Host: new(World).env(), Steps: 5_000_000})
		defer state.Close()
		name, rules := zones[int(zone)%len(zones)], ""
		if err := state.Call("reader", "read", &rules, text, map[string]any{"now": float64(now), "zone": name, "days": ""}); err != nil {
			t.Fatal(err)
		} else if rules == "" && text == "weekday at 8" {
			t.Fatal("it has no meaning")
		}
		for line := range strings.Lines(rules) {
			var rule struct {
				schedule.Repeat
				Start int64
			}
			must.Do(json.Unmarshal([]byte(strings.Replace(line, `"start"`, `"Start"`, 1)), &rule))
			if rule.Seconds > 0 {
				rule.Repeat.Start = new(time.Unix(rule.Start, 0))
			}
			if err := rule.Check(); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			at := time.Unix(int64(now), 0).In(must.Get(time.LoadLocation(name)))
			for range 5 {
				next := rule.Next(at)
				if next.IsZero() {
					break // beyond the years that are searched
				} else if !next.After(at) {
					t.Fatalf("%s goes from %v to %v", line, at, next)
				}
				at = next.In(at.Location())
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
