// Package routing_test checks, through the built bridge, how messages are grouped and routed and how scripts reload.
package routing_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// describe answers whatever is no command with what the scripts were given.
const describe = `bridge.route {
	name = "describe", after = "command", forwards = true,
	match = function() return true end,
	run = function(msg)
		msg:reply(("parts=%d typed=%d files=%d forward=%s"):format(
			#(msg.parts or { msg }), #msg.typed, #msg.attachments, tostring(msg.forward ~= nil)))
	end,
}`

func start(t *testing.T, script string) *harness.World {
	t.Parallel()
	return harness.New(t).Lua(script).Start()
}

func TestWhatBelongsTogetherIsOneMessage(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Lua(describe)
	photo, earlier := faketg.Photo([]byte("jpeg")), faketg.Date(time.Now().Add(-time.Hour))
	w.TG.Send("an old forward", faketg.Forwarded(), earlier)
	w.TG.Send("a new one", faketg.Forwarded())
	w.TG.Send("and its neighbour", faketg.Forwarded())
	w.TG.SendAlbum("look", []faketg.Option{photo, photo, photo})
	w.TG.Send(strings.Repeat("a", 4096))
	w.TG.Send("rest")
	w.TG.Send("one")
	w.TG.Send("two")
	w.TG.Send("/pause", faketg.Forwarded())
	w.Start().Settle()
	want := []string{
		"parts=1 typed=0 files=0 forward=true", "parts=2 typed=0 files=0 forward=true", "parts=3 typed=4 files=3 forward=false",
		"parts=2 typed=4101 files=0 forward=false", "parts=1 typed=3 files=0 forward=false", "parts=2 typed=3 files=0 forward=false",
	}
	if got := w.TG.Texts(); !slices.Equal(got, want) || strings.Contains(w.CLI("status").Stdout, "paused: yes") {
		t.Errorf("the scripts were given\n%s", strings.Join(got, "\n"))
	}
}

func TestAnAcknowledgementCostsNoRunUnlessItAnswers(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent().Lua(`bridge.prompts.context = ""; bridge.prompts.data_rule = ""`).Start()
	for _, sent := range []faketg.Message{w.TG.Send("Thanks!"), w.TG.Send("👍🏽"), w.TG.Send("", faketg.Sticker("🎉"))} {
		w.TG.WaitChange(sent, func(m faketg.Message) bool { return m.Reaction == "👍" })
	}
	for _, text := range []string{"yes", "shall I go on?", "ok"} {
		w.TG.Send(text)
		if answer := w.TG.Next(); answer.Text != "echo: "+text {
			t.Errorf("%q got %v", text, answer)
		}
	}
}

func TestAPauseOvertakesAnEarlierResume(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent()
	for _, text := range []string{"PAUSE", "RESUME", "PAUSE", "waiting work"} {
		w.TG.Send(text)
	}
	w.Start().TG.WaitMessage("so this waits")
	// However often the bridge restarts, waiting is no failure.
	for range 4 {
		w.Kill().Start().WaitStatus("the run to wait", func(s api.Status) bool { return len(s.Runs) == 1 && s.Paused })
		w.TG.Send("/status")
		w.TG.WaitMessage("Waiting: 1")
	}
	w.TG.Send("resume")
	w.TG.WaitMessage("echo: waiting work")
}

func TestAnUnknownCommandCanBeSentAsChat(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent().Start()
	w.TG.Send("/tmp is full")
	w.TG.Press(w.TG.WaitMessage("There is no command /tmp"), "Send as chat")
	w.TG.WaitMessage("echo: /tmp is full")
	w.TG.Send("/tmp/x is a path")
	w.TG.WaitMessage("echo: /tmp/x is a path")
}

func ping(answer string) string {
	return fmt.Sprintf(`bridge.command { name = "ping", help = "Says %[1]s", run = function(msg) msg:reply("%[1]s " .. msg.args) end }`, answer)
}

func TestScriptsReloadHoweverTheEditorSaves(t *testing.T) {
	w := start(t, ping("pong"))
	path := w.Path("lua/init.lua")
	for i, save := range []func(source string){
		func(source string) { w.Write("lua/init.lua", source) },
		func(source string) { w.Must(os.Rename(w.Write("lua/.init.lua.tmp", source), path)) },
		func(source string) { w.Must(os.Rename(path, path+"~")); w.Write("lua/init.lua", source) },
		func(source string) { w.Write("lua/init.lua", "\ufeff"+source+"\r\n") },
		func(source string) { w.Must(os.RemoveAll(w.Path("lua"))); w.Write("lua/init.lua", source) },
	} {
		word := fmt.Sprint("version", i)
		save(ping(word))
		w.Eventually("the menu to follow", func() bool {
			return slices.Contains(w.TG.Commands(faketg.Owner), faketg.Command{Command: "ping", Description: "Says " + word})
		})
		w.TG.Send("/ping x")
		w.TG.WaitMessage(word + " x")
	}
}

func TestABrokenEditKeepsTheLastGoodScriptsAndIsReportedOnce(t *testing.T) {
	w := start(t, ping("pong"))
	const broken = "-- a comment\nbridge.settings.stricct = true\n"
	w.Write("lua/init.lua", broken)
	w.Contains(w.TG.WaitMessage("do not load").Text, "init.lua:2", "stricct")
	w.Write("lua/init.lua", broken)
	time.Sleep(time.Second) // the second save is looked at, and found to be no news
	w.TG.Send("/ping before")
	w.TG.WaitMessage("pong before")
	if len(w.TG.Texts()) != 2 {
		t.Errorf("the bot said %q", w.TG.Texts())
	}

	w.Stop().Start().TG.Send("/ping after a restart")
	w.TG.WaitMessage("pong after a restart")
	w.Write("lua/init.lua", "\n\nlocal = 1")
	w.TG.WaitMessage("init.lua:3")
	w.Lua(ping("mended"))
	w.WaitStatus("the error to clear", func(s api.Status) bool { return s.ScriptError == "" })
}

func TestAUsersRouteRunsAnAgent(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude().Lua(`bridge.route {
		name = "standup", before = "chat",
		match = function(msg) return msg.text:find("^standup") end,
		run = function(msg)
			local run, err = bridge.agent.run { profile = "chat", prompt = "Summarise yesterday's commits." }
			msg:reply(run and run.text or err)
		end,
	}`).Start()
	w.TG.Send("standup please")
	w.TG.WaitMessage("echo: Summarise yesterday's commits.")
}

func TestAStopInTheSameBatchEndsTheMessageBeforeIt(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent()
	w.TG.Send("fake:wait")
	w.TG.Send("/stop")
	w.TG.Send("afterwards")
	w.Start().TG.WaitMessage("Stopped the run")
	w.TG.WaitMessage("Stopped before it started")
	w.TG.WaitMessage("echo: afterwards")
}

func TestStopAllAndRemovingAUserEndRunsElsewhere(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent()
	w.CLI("access", "add", "2002")
	w.Start()
	for _, end := range []func(){func() { w.TG.Send("stop all") }, func() { w.CLI("access", "remove", "2002") }} {
		w.TG.Send("fake:wait", faketg.From(2002))
		w.WaitStatus("the run", func(s api.Status) bool { return len(s.Runs) == 1 })
		end()
		w.WaitStatus("the run to end", func(s api.Status) bool { return len(s.Runs) == 0 })
	}
}

func TestWhatAScriptLogsReachesTheLog(t *testing.T) {
	w := start(t, `bridge.command { name = "log", run = function() bridge.log.debug("a detail"); print("a print") end }`)
	w.TG.Send("/log")
	w.Settle()
	w.Contains(w.Read("logs/bridge.log"), "a detail", "a print")
}
