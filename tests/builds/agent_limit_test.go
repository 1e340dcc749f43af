package builds_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

const (
	waitsItsTurn = "This waits its turn"
	holdsAnAgent = "fake:permission" // until its button is pressed
)

// limited returns a stopped bridge with the fake agent, of which it may have limit at once.
func limited(t *testing.T, limit int, lua string) *world {
	w := newWorld(t)
	w.WithFakeAgent().Lua(fmt.Sprintf("bridge.settings.agent_limit = %d\n%s", limit, lua))
	return w
}

// watchAgents gives the bridge its own copy of the fake agent, and counts that in the system's process table until
// peak is called.
func (w *world) watchAgents() (peak func() int) {
	shared := harness.Program(w.T, "./tests/fakeagent")
	program, err := os.ReadFile(shared)
	w.Must(err)
	w.file(w.Model.Home, filepath.Base(shared), string(program))
	own := filepath.Join(w.Model.Home, filepath.Base(shared))
	w.Setenv("BRIDGE_CLAUDE", own)
	most := make(chan int)
	go func() {
		for seen := 0; ; {
			pids, _ := process.Pids()
			seen = max(seen, len(slices.DeleteFunc(pids, func(pid int32) bool {
				line, _ := (&process.Process{Pid: pid}).Cmdline()
				return !strings.Contains(line, own) || !strings.Contains(line, "stream-json")
			})))
			select {
			case most <- seen:
				return
			case <-w.T.Context().Done():
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() int { return <-most }
}

// hold starts a run that keeps its agent until the returned request is answered.
func (w *world) hold(text string, options ...faketg.Option) faketg.Message {
	w.T.Helper()
	return w.TG.WaitAfter(w.TG.Send(text+" "+holdsAnAgent, options...), "Run this command?")
}

// echoed lists the messages that the agent has answered in a topic.
func (w *world) echoed(topic int) (lines []string) {
	for _, m := range w.TG.Messages() {
		if text, found := strings.CutPrefix(m.Text, "echo: "); found && m.Topic == topic && !m.Silent {
			line, _, _ := strings.Cut(text, "\n")
			lines = append(lines, line)
		}
	}
	return lines
}

func TestManyTopicsNeverHaveMoreAgentsThanTheLimitAndAreAllAnsweredInOrder(t *testing.T) {
	const limit, topics = 3, 12
	w := limited(t, limit, "")
	peak := w.watchAgents()
	w.Start()
	for topic := range limit { // these leave warm agents, which must make room
		w.TG.WaitAfter(w.TG.Send("hello", faketg.InTopic(100+topic)), "echo: hello")
	}
	held := []faketg.Message{w.hold("build shop: one"), w.hold("build shop: two"), w.hold("talk")}
	words := []string{"first", "second", "third"}
	for _, word := range words {
		for topic := range topics {
			w.TG.Send(word, faketg.InTopic(10+topic))
		}
	}
	w.TG.WaitAfter(w.TG.Send("build shop: three"), "Build 3 in shop waits")
	w.WaitRuns(limit + topics*len(words) + 1)
	w.Eventually("each topic to be told", func() bool { return w.count(waitsItsTurn) == topics })
	for _, request := range held {
		w.TG.Press(request, "Allow")
	}
	w.TG.WaitMessage("Build 3 in shop is done")
	w.Settle()
	for topic := range topics {
		if got := w.echoed(10 + topic); !slices.Equal(got, words) {
			t.Errorf("topic %d was answered %q", 10+topic, got)
		}
	}
	if most, told := peak(), w.count(waitsItsTurn); most != limit || told != topics {
		t.Errorf("there were %d agents at once, and %d messages were told to wait", most, told)
	}
}

func TestStopEndsOnlyItsOwnTopicsWaitingMessagesAndKeepsThem(t *testing.T) {
	w := limited(t, 1, "").start()
	request := w.hold("talk")
	w.TG.Send("unwanted", faketg.InTopic(11))
	w.TG.Send("wanted", faketg.InTopic(12))
	w.WaitRuns(3)
	w.TG.Send("/stop", faketg.InTopic(11))
	stopped := w.TG.WaitMessage("Stopped before it started")
	w.TG.Press(request, "Allow")
	w.TG.WaitMessage("echo: wanted")
	w.Settle()
	if w.Kill().Start().Settle(); len(w.echoed(11)) > 0 {
		t.Fatal("the stopped message ran")
	}
	w.TG.Press(stopped, "Retry")
	w.TG.WaitMessage("echo: unwanted")
}

func TestPauseHoldsWaitingMessagesUntilResume(t *testing.T) {
	w := limited(t, 1, "").start()
	w.hold("talk")
	w.TG.Send("first", faketg.InTopic(11))
	w.TG.Send("second", faketg.InTopic(11))
	w.WaitRuns(3)
	w.TG.Send("PAUSE")
	w.TG.WaitMessage("PAUSE interrupted this one")
	w.Contains(w.TG.WaitAfter(w.TG.Send("/status"), "Alive").Text, "Waiting: 2")
	w.Kill().Start()
	if w.WaitRuns(2); len(w.echoed(11)) > 0 {
		t.Fatal("a message ran during the pause")
	}
	w.TG.Send("RESUME")
	if w.Settle(); !slices.Equal(w.echoed(11), []string{"first", "second"}) {
		t.Errorf("the answers are %q", w.echoed(11))
	}
}

func TestAUsersRouteAndFiltersRunOnceForAMessageThatWaits(t *testing.T) {
	const script = `local function count(name, msg)
		if msg and msg.text == "count me" then bridge.store.update(name, function(n) return (n or 0) + 1 end) end
	end
	bridge.filter { name = "seen", on = "received", run = function(msg) count("received", msg) end }
	bridge.filter { name = "over", on = "handled", run = function(msg) count("handled", msg) end }
	bridge.filter { name = "polite", on = "run", run = function(options)
		count("run", options.msg)
		options.prompt = "please " .. options.prompt
	end }
	bridge.route { name = "mine", match = function(msg) return msg.text == "count me" end, run = function(msg)
		count("route", msg)
		require("conversation").talk(msg)
	end }
	bridge.command { name = "counts", run = function(msg)
		local get = bridge.store.get
		msg:reply(("counts %s %s %s %s"):format(get("received") or 0, get("route") or 0, get("run") or 0, get("handled") or 0))
	end }`
	for name, meanwhile := range map[string]func(*world){
		"no restart": func(*world) {},
		"a stop":     func(w *world) { w.Stop().Start() },
		"a kill":     func(w *world) { w.Kill().Start() },
	} {
		t.Run(name, func(t *testing.T) {
			w := limited(t, 1, script).start()
			request := w.hold("build shop: work")
			w.TG.WaitAfter(w.TG.Send("count me", faketg.InTopic(11)), waitsItsTurn)
			w.WaitStatus("all to be sent", func(s api.Status) bool { return s.Unsent == 0 })
			meanwhile(w)
			w.TG.Press(request, "Allow")
			w.TG.WaitMessage("echo: please count me")
			w.Settle()
			w.Contains(w.TG.WaitAfter(w.TG.Send("/counts"), "counts").Text, "counts 1 1 1 1")
			if w.count(waitsItsTurn) != 1 || len(w.echoed(11)) != 1 {
				t.Error(w.TG.Transcript())
			}
		})
	}
}

func TestABuildThatWaitedIsCheckedAgainstTheBudgetWhenItsTurnComes(t *testing.T) {
	w := limited(t, 1, "bridge.settings.budget_tokens = 10").start()
	request := w.hold("build shop: first")
	for _, task := range []string{"warned", "refused", "allowed"} {
		w.TG.WaitAfter(w.TG.Send("build shop: "+task), "waits for")
	}
	w.TG.Press(request, "Allow")
	w.TG.WaitMessage("After this run")
	w.TG.WaitMessage("echo: warned")
	question := w.TG.WaitMessage("Start another run?")
	w.TG.Press(question, "Not now")
	w.TG.WaitMessage("the budget is spent")
	w.TG.Press(w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > question.ID && slices.Contains(m.Labels(), "Run it") }), "Run it")
	if w.TG.WaitMessage("echo: allowed"); w.count("echo: refused") > 0 {
		t.Error("the refused build ran")
	}
}
