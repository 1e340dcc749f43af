package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"bridge/tests/harness"
)

// BenchmarkLuaTest runs one file of tests, each of which sends a message. 500 should take under two seconds.
func BenchmarkLuaTest(b *testing.B) {
	for _, count := range []int{1, 500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			w := harness.New(b)
			w.CLI("lua", "init")
			w.Write("lua/init_test.lua", fmt.Sprintf(`for i = 1, %d do
				it("test " .. i, function()
					if i %% 2 == 1 then
						assert.equal("pong " .. i, bot.send("/ping " .. i).text)
					else
						bot.agent.answer("Hello.")
						assert.equal("Hello.", bot.send("hello").text)
					end
				end)
			end`, count))
			report(b, inMillis(median(5, wholeProcess(w, "", "lua", "test"))), "ms")
		})
	}
}

// BenchmarkStoredMessages reads back 2,000 messages.
func BenchmarkStoredMessages(b *testing.B) {
	w := harness.New(b).Start()
	for range 2000 {
		w.TG.Send("/start")
	}
	w.Settle()
	b.Run("why", func(b *testing.B) { report(b, inMillis(median(5, wholeProcess(w, "", "why"))), "ms") })
	b.Run("replay", func(b *testing.B) { report(b, inMillis(median(5, wholeProcess(w, "", "lua", "replay"))), "ms") })
	b.Run("check", func(b *testing.B) { report(b, inMillis(median(5, wholeProcess(w, "", "lua", "check"))), "ms") })
}

// BenchmarkLuaAPI times a command that makes a call with 10 KB of text, and with 1 MB.
func BenchmarkLuaAPI(b *testing.B) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	defer site.Close()
	for _, c := range [][2]string{
		{"store", `assert(bridge.store.set("k", text:sub(1, 900000))) assert(bridge.store.get("k"))`},
		{"fs", `assert(bridge.fs.write("a.txt", text)) assert(bridge.fs.read("a.txt") == text)`},
		{"http", fmt.Sprintf(`assert(bridge.http.request { url = %q, method = "POST", body = text }.body == text)`, site.URL)},
		{"process", `assert(bridge.process.run { args = { "git", "hash-object", "--stdin" }, stdin = text }.code == 0)`},
		{"json", `assert(bridge.json.decode(bridge.json.encode(bridge.text.lines(text))))`},
		{"re", `assert(#bridge.re.find_all(text, [[\d+]]) > 0)`},
		{"pattern", `assert(text:gsub("%d+", "n"))`},
		{"note", `assert(bridge.notes.save { title = "Loaves", text = text })`},
		{"file", `bridge.send { file = { name = "a.txt", content = text } }`},
	} {
		b.Run(c[0], func(b *testing.B) {
			w := harness.New(b).Lua(`bridge.command { name = "call", run = function(msg)
				local text = ("Flour, water and patience make 12 loaves a day.\r\n "):rep(msg.args / 50)
				` + c[1] + `
				msg:reply("called")
			end }`).Start()
			scale(b, 7, untilSaid(w, "/call 10000", "called"), untilSaid(w, "/call 1000000", "called"))
		})
	}
}

// BenchmarkManyScripts times a command beside 10 and 100 files of the user's own, each with a command and a route.
func BenchmarkManyScripts(b *testing.B) {
	beside := func(files int) timer {
		w := harness.New(b).Lua(pingScript)
		for i := range files {
			w.Write(fmt.Sprintf("lua/commands/c%d.lua", i), fmt.Sprintf(`bridge.command { name = "c%d", run = print }
				bridge.route { name = "r%[1]d", match = function(msg) return msg.text == "r%[1]d" end, run = print }`, i))
		}
		return untilSaid(w.Start(), "/ping", "pong")
	}
	scale(b, 51, beside(10), beside(100))
}
