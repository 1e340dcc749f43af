package endurance_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/sys/files"
	"bridge/tests/fakemodel"
	"bridge/tests/harness"
	"bridge/tests/must"
)

// twoComputers is a hub and a laptop with a real ssh between them.
type twoComputers struct {
	*harness.World
	laptop  *harness.World
	shop    string
	effects string // gets a line for each command that an agent runs
	pressed map[int]bool
}

// Each round has a turn and a build that need a button and send a file, a /get, a question and a notice, and one fault in their midst.
func TestChaosBetweenComputers(t *testing.T) {
	if !*full {
		t.Skip("make chaos runs it")
	}
	c := &twoComputers{World: harness.New(t).Lua("bridge.settings.progress = false"), effects: filepath.Join(t.TempDir(), "effects"), pressed: map[int]bool{}}
	c.laptop = c.Computer().WithClaude()
	c.shop = c.laptop.WithShop()
	c.laptop.Model.Handle(c.model)
	network := c.OverSSH("laptop", c.laptop)
	c.laptop.Start()
	c.Start().Add("laptop")
	cut := func(d time.Duration) func() {
		return func() {
			network.Cut()
			time.Sleep(d)
			network.Mend()
		}
	}
	const long = 25 * time.Second // enough for the silence to be noticed
	killHub := func() { c.Kill().Start() }
	faults := []func(){
		cut(time.Second), cut(long), killHub, killHub, killHub, c.killLaptop, c.killLaptop, c.killLaptop,
		func() { c.laptop.Daemon().Suspend(long) }, func() { c.Daemon().Suspend(long) },
		func() { network.Cut(); c.killLaptop(); c.Kill(); network.Mend(); c.Start() },
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	for round, fault := range faults {
		if c.round(round, random.IntN(3), time.Duration(random.IntN(600))*time.Millisecond, fault); t.Failed() {
			t.Fatalf("in round %d:\n%s", round, c.TG.Transcript())
		}
	}
	t.Logf("%d rounds, in which %d turns were cut off and said so", len(faults), c.said("part of it may be done"))
}

// killLaptop keeps a command from starting a daemon meanwhile, which would not have the test's environment.
func (c *twoComputers) killLaptop() {
	defer must.Get(files.Lock(c.T.Context(), c.laptop.Path("state/start.lock")))()
	c.laptop.Kill().Start()
}

func (c *twoComputers) model(r fakemodel.Request) fakemodel.Reply {
	all := marks.FindAllString(gjson.GetBytes(r.Body, "messages").Raw, -1)
	mark := all[len(all)-1]
	if last := gjson.GetBytes(r.Body, `messages.#(role=="assistant")#|@reverse|0.content.#(type=="tool_use").name`).Str; len(r.ToolResults()) > 0 && last == "Bash" {
		return fakemodel.Tool("mcp__bridge__send", fakemodel.Input{"path": "cart.js", "caption": "sending " + mark})
	} else if len(r.ToolResults()) > 0 {
		return fakemodel.Text("I have now finished " + mark).Slow(100 * time.Millisecond)
	}
	return fakemodel.Bash(fmt.Sprintf("echo %s | tee -a '%s' > work.txt", mark, c.effects))
}

// said counts what the hub has meant to say. Telegram may show one twice, if the hub was killed as it went out.
func (c *twoComputers) said(text string) (count int) {
	c.Query("SELECT count(*) FROM outbox WHERE kind IN ('text', 'file') AND instr(CAST(body AS TEXT), '"+text+"')", &count)
	return count
}

// press taps up to limit new buttons that let work go on, and returns how many that was.
func (c *twoComputers) press(limit int) (count int) {
	for _, m := range c.TG.Messages() {
		for _, label := range []string{"Allow", "Go"} {
			if count < limit && !c.pressed[m.ID] && !m.Deleted && slices.Contains(m.Labels(), label) {
				c.pressed[m.ID], count = true, count+1
				c.TG.Press(m, label)
			}
		}
	}
	return count
}

// round has the fault come a delay after some number of taps.
func (c *twoComputers) round(n, taps int, delay time.Duration, fault func()) {
	mark := func(i int) string { return fmt.Sprintf("x%dx", 4*n+i) }
	turn, build, question, notice, cutOff := mark(0), mark(1), mark(2), mark(3), c.said("part of it may be done")
	c.TG.Send("@shop work on " + turn)
	c.TG.Send("build shop: work on " + build)
	ask := c.laptop.Spawn(c.laptop.Command("ask", "--choice", "Go", "asking "+question))
	c.Eventually("the taps", func() bool { taps -= c.press(taps); return taps == 0 })
	time.Sleep(delay)
	notify := c.laptop.Spawn(c.laptop.Command("notify", "telling "+notice))
	c.laptop.WriteAt(filepath.Join(c.shop, "got", notice), "figs")
	c.TG.Send("/get laptop/shop/got/" + notice)
	fault()
	c.Eventually(fmt.Sprint("the end of round ", n), func() bool {
		c.press(100)
		time.Sleep(200 * time.Millisecond)
		ended := c.said("finished "+turn) > 0 || c.said("part of it may be done") > cutOff
		return ended && ask.Exited() && c.said("finished "+build) > 0 && c.said("telling "+notice) > 0 && c.said("got/"+notice) > 0
	})
	c.Settle()
	ran, answered := string(must.Get(os.ReadFile(c.effects))), c.said("finished "+turn)
	for what, count := range map[string]int{
		"the turn's end": answered + c.said("part of it may be done") - cutOff, "the turn's command": max(strings.Count(ran, turn), 1-answered),
		"the build's report": c.said("finished " + build), "the build's command": strings.Count(ran, build),
		"the build's file": c.said("sending " + build), "the turn's file": max(c.said("sending "+turn), 1-answered), "the file of /get": c.said("got/" + notice),
		"the question": c.said("asking " + question), "its answer": strings.Count(ask.Wait().Stdout, "Go"),
		"the notice": c.said("telling " + notice), "its command's success": 1 - notify.Wait().Code,
	} {
		if count != 1 {
			c.T.Errorf("%s came %d times", what, count)
		}
	}
}
