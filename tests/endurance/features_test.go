package endurance_test

import (
	"bytes"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// A story is one use of a feature, in a topic of its own. What it gives to risk is done just before a kill.
type story func(risk func(act func()))

// day is an owner's stories with one engine.
type day struct {
	*harness.World
	random       *rand.Rand
	engine       string
	shop, app    string // the checkout for /work, and the one that builds are merged into
	marks, kills int
	pressed      map[int]bool
	spent        atomic.Bool // the usage limit
	answers      atomic.Int64
}

const (
	steerTopic = 10 + iota
	workTopic
	landTopic
	repeatTopic
	limitTopic

	wentDown = "went down while"
)

// TestChaosInFeatures kills the daemon at a random time after each step of several stories that go on at once.
func TestChaosInFeatures(t *testing.T) {
	t.Parallel()
	for i, engine := range []string{"claude", "codex"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			d := &day{World: harness.New(t), random: rand.New(rand.NewPCG(*seed, uint64(i))), engine: engine, pressed: map[int]bool{}}
			d.shop = d.WithShop()
			d.app = filepath.Join(filepath.Dir(d.shop), "app")
			d.GitIn(d.shop, "clone", "--quiet", ".", d.app)
			// Claude Code heeds limits only with a subscription.
			d.Env = slices.DeleteFunc(d.Env, func(v string) bool { return strings.HasPrefix(v, "ANTHROPIC_API_KEY=") })
			d.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token").WithEngine(engine).Model.Handle(d.model)
			rounds := 1
			if *full {
				rounds = 5
				d.TG.Throttle()
			}
			d.Start().TG.WaitAfter(d.say(workTopic, "/work shop"), "edits your checkout")
			for round := 0; round < rounds && !t.Failed(); round++ {
				d.tell(d.work, d.land, d.repeat, d.steer)
				d.tell(d.limit) // which holds all other work
			}
			d.check()
		})
	}
}

// tell takes each story to its next risk, does all those at once, and kills the daemon.
func (d *day) tell(stories ...story) {
	var going []func() (func(), bool)
	for _, s := range stories {
		next, stop := iter.Pull(func(yield func(func()) bool) {
			s(func(act func()) {
				if !yield(act) {
					panic(d) // another story has failed the test
				}
			})
		})
		defer func() {
			defer func() { _ = recover() }()
			stop()
		}()
		going = append(going, next)
	}
	for {
		var acts []func()
		for _, next := range going {
			if act, ok := next(); ok {
				acts = append(acts, act)
			}
		}
		if acts == nil {
			return
		}
		for _, act := range slices.Backward(acts) {
			act()
		}
		time.Sleep(time.Duration(d.random.IntN(25<<d.random.IntN(8))) * time.Millisecond)
		if d.kills++; d.Daemon().Exited() {
			d.T.Fatalf("the daemon ended by itself: %s", d.Daemon().Stderr())
		}
		d.Kill().Start()
	}
}

var orders = regexp.MustCompile(`(ask|hold|append|write) (x\d+x)`)

// model obeys the latest order. No two of its answers are alike, which tells a doubled turn from a repeated send.
func (d *day) model(r fakemodel.Request) fakemodel.Reply {
	resets, said := time.Now().Add(time.Hour), gjson.GetBytes(r.Body, "messages").Raw
	if d.spent.Load() && d.engine == "claude" {
		return fakemodel.UsageLimit(resets)
	} else if d.spent.Load() {
		return fakemodel.Error(429, "usage_limit_reached").Header("x-codex-primary-used-percent", "100").
			Header("x-codex-primary-window-minutes", "300").Header("x-codex-primary-reset-at", fmt.Sprint(resets.Unix()))
	}
	all := orders.FindAllStringSubmatchIndex(said, -1)
	if all == nil {
		return fakemodel.Text("There is no order.")
	}
	at := all[len(all)-1]
	// A kill may come while a call is being decided. Its result then says so, and the bridge has the call made again.
	since := said[max(at[1], strings.LastIndex(said, "the same call again")):]
	switch verb, mark := said[at[2]:at[3]], said[at[4]:at[5]]; {
	case verb == "ask" || strings.Contains(since, `"tool_result"`):
		return fakemodel.Text(fmt.Sprintf("About %s, answer %d.", mark, d.answers.Add(1)))
	case verb == "hold":
		return fakemodel.Bash(fmt.Sprintf("echo %s >> held; until [ -e go-%[1]s ]; do sleep 0.05; done", mark))
	case verb == "append":
		return fakemodel.Bash("echo " + mark + " >> log.txt")
	default:
		return fakemodel.Tool("Write", fakemodel.Input{"file_path": mark + ".txt", "content": mark})
	}
}

func (d *day) mark() string {
	d.marks++
	return fmt.Sprintf("x%dx", d.marks)
}

func (d *day) say(topic int, text string) faketg.Message {
	return d.TG.Send(text, faketg.InTopic(topic))
}

func (d *day) count(query string, args ...any) (n int) {
	d.Query(fmt.Sprintf(query, args...), &n)
	return n
}

// until waits, and meanwhile presses what an owner would: Retry after three kills, and Try now once the limit is gone.
func (d *day) until(what string, done func() bool) {
	d.T.Helper()
	d.Eventually(what, func() bool {
		ready := done()
		for _, m := range d.TG.Messages() {
			for label, wanted := range map[string]bool{"Retry": strings.Contains(m.Text, setAside), "Try now": !d.spent.Load()} {
				if wanted && !m.Deleted && !d.pressed[m.ID] && slices.Contains(m.Labels(), label) {
					d.pressed[m.ID], ready = true, false
					d.TG.Press(m, label)
				}
			}
		}
		return ready
	})
}

// quiet waits until all in a topic has been handled and delivered.
func (d *day) quiet(topic int) {
	d.T.Helper()
	d.until(fmt.Sprint("the topic ", topic, " to be quiet"), func() bool {
		return d.TG.Pending() == 0 && d.count(`SELECT (SELECT count(*) FROM inbox WHERE thread = %d AND done IS NULL) +
			(SELECT count(*) FROM outbox WHERE thread = %[1]d AND finished IS NULL AND state != 'parked')`, topic) == 0
	})
}

// since returns what the bot has said in a topic after a message, and has not deleted, that holds text.
func (d *day) since(earlier faketg.Message, text string) []faketg.Message {
	return slices.DeleteFunc(d.TG.Messages(), func(m faketg.Message) bool {
		return m.ID < earlier.ID || m.Topic != earlier.Topic || m.Deleted || !strings.Contains(m.Text, text)
	})
}

// await waits for such a message.
func (d *day) await(earlier faketg.Message, text string) faketg.Message {
	d.T.Helper()
	d.until(text, func() bool { return len(d.since(earlier, text)) > 0 })
	return d.since(earlier, text)[0]
}

// answered counts the different answers to a mark. What is silent only shows progress.
func (d *day) answered(mark string) int {
	var found []string
	answer := regexp.MustCompile("About " + mark + `, answer \d+`)
	for _, m := range d.TG.Messages() {
		if !m.Silent {
			found = append(found, answer.FindAllString(m.Text, -1)...)
		}
	}
	return len(slices.Compact(slices.Sorted(slices.Values(found))))
}

func (d *day) want(sound bool, format string, args ...any) {
	if d.T.Helper(); !sound {
		d.T.Fatalf(format+"\n%s", append(args, d.TG.Transcript())...)
	}
}

// steer adds a message to a running turn. It is answered once, or else the turn is reported as cut off and the next has it.
func (d *day) steer(risk func(func())) {
	for _, late := range []bool{false, true} {
		first, second := d.mark(), d.mark()
		heard := func() bool {
			return slices.ContainsFunc(d.Model.Requests(), func(r fakemodel.Request) bool { return bytes.Contains(r.Body, []byte("ask "+second)) })
		}
		sent := d.say(steerTopic, "hold "+first)
		d.until("the command to begin", func() bool { return strings.Contains(d.Read("workspace/held"), first) })
		d.say(steerTopic, "ask "+second)
		d.WaitStatus("the message to wait", func(s api.Status) bool {
			return strings.Count(fmt.Sprint(s.Runs), fmt.Sprint(faketg.Owner, ":", steerTopic)) == 2
		})
		risk(func() {
			if d.Write("workspace/go-"+first, ""); late {
				d.Eventually("the model to hear it", heard)
			}
		})
		d.quiet(steerTopic)
		if d.answered(second) == 0 && len(d.since(sent, wentDown)) > 0 {
			next := d.mark()
			d.await(d.say(steerTopic, "ask "+next), "About "+next)
			d.quiet(steerTopic)
			requests := d.Model.Requests()
			request := requests[slices.IndexFunc(requests, func(r fakemodel.Request) bool { return r.Contains("ask " + next) })]
			d.want(strings.Count(gjson.GetBytes(request.Body, "messages").Raw, "ask "+second) == 1, "the conversation does not hold %s once", second)
		} else {
			d.want(d.answered(second) == 1, "%s has %d answers", second, d.answered(second))
		}
		d.want(strings.Count(d.Read("workspace/held"), first) == 1, "the command for %s ran again", first)
	}
}

// work has two turns edit the checkout, and takes back the second alone.
func (d *day) work(risk func(func())) {
	log := func() string {
		data, _ := os.ReadFile(filepath.Join(d.shop, "log.txt"))
		return string(data)
	}
	var before string
	for turn, whole := 0, false; turn < 2 || !whole; turn++ {
		var sent faketg.Message
		mark := d.mark()
		send := func() { sent = d.say(workTopic, "append "+mark) }
		if before = log(); turn < 2 {
			risk(send)
		} else {
			send() // what a command writes while the bridge is down cannot be undone
		}
		d.quiet(workTopic)
		whole = d.answered(mark) > 0
		done, cut := log() == before+mark+"\n", len(d.since(sent, wentDown)) > 0
		d.want(d.answered(mark) == 1 && done && !cut || !whole && cut && (done || log() == before), "%s has %d answers, and left %q", mark, d.answered(mark), log())
	}
	var sent faketg.Message
	risk(func() { sent = d.say(workTopic, "/undo") })
	d.quiet(workTopic)
	d.want(log() == before && len(d.since(sent, "Undone: log.txt")) > 0, "the undo left %q, not %q", log(), before)
}

// land merges a build into a branch that has moved, beside uncommitted work, and undoes that.
func (d *day) land(risk func(func())) {
	var sent faketg.Message
	mark := d.mark()
	risk(func() { sent = d.say(landTopic, "build app: write "+mark) })
	report := d.await(sent, "is done")
	d.GitIn(d.app, "commit", "--quiet", "--allow-empty", "--message=Mine")
	d.WriteAt(filepath.Join(d.app, "cart.js"), mark)
	state := func() string { return d.GitIn(d.app, "status", "--porcelain=v2", "--branch") }
	before, head := state(), d.GitIn(d.app, "rev-parse", "main")
	d.TG.Press(report, "Merge")
	question := d.await(report, "into main in app?")
	risk(func() { d.TG.Press(question, "Merge") })
	merged := d.await(report, "Merged")
	d.quiet(landTopic)
	d.want(d.GitIn(d.app, "rev-parse", "main^") == head && d.GitIn(d.app, "diff", "--name-only", head, "main") == mark+".txt" &&
		d.GitIn(d.app, "status", "--short") == "M cart.js", "the merge left\n%s", state())
	risk(func() { d.TG.Press(merged, "Undo") })
	d.await(report, "Undone")
	d.quiet(landTopic)
	d.want(state() == before && d.answered(mark) == 1, "after %d reports and an undo there is\n%s", d.answered(mark), state())
}

// repeat sets a prompt, which has one answer for each time that it ran, and cancels it.
func (d *day) repeat(risk func(func())) {
	var sent faketg.Message
	mark := d.mark()
	risk(func() { sent = d.say(repeatTopic, "/every 3 seconds: ask "+mark) })
	question := d.await(sent, "Shall I run this")
	risk(func() { d.TG.Press(question, "Confirm") })
	set := d.await(sent, "I will run this")
	d.await(sent, "About "+mark)
	d.want(d.count("SELECT count(*) FROM timers WHERE handler = 'every'") == 1, "it is not set once")
	risk(func() {})
	answers := d.answered(mark)
	d.until("it to go on", func() bool { return d.answered(mark) > answers })
	risk(func() { d.TG.Press(set, "Cancel") })
	d.quiet(repeatTopic)
	d.want(d.count("SELECT count(*) FROM timers WHERE handler = 'every'") == 0, "it is still set")
	ran := d.count(`SELECT count(DISTINCT event) FROM runs WHERE lane LIKE 'every:%%' AND CAST(result AS TEXT) LIKE '%%About %s%%'`, mark)
	d.want(d.answered(mark) == ran && ran <= int(time.Since(sent.Sent)/(3*time.Second))+1, "it ran %d times, and has %d answers", ran, d.answered(mark))
}

// limit has two messages and a build wait at a usage limit. Each is then answered once, the messages in order.
func (d *day) limit(risk func(func())) {
	var sent faketg.Message
	first, second, built := d.mark(), d.mark(), d.mark()
	d.spent.Store(true)
	risk(func() { sent = d.say(limitTopic, "ask "+first) })
	d.until("the notice", func() bool {
		return slices.ContainsFunc(d.TG.Messages(), func(m faketg.Message) bool { return m.ID > sent.ID && slices.Contains(m.Labels(), "Try now") })
	})
	risk(func() {
		d.say(limitTopic, "ask "+second)
		d.say(limitTopic, "build app: write "+built)
	})
	d.await(sent, "app")
	risk(func() {
		d.spent.Store(false)
		d.until("the press", func() bool { return true })
	})
	d.await(sent, "is done")
	d.quiet(limitTopic)
	d.want(d.answered(first) == 1 && d.answered(second) == 1 && d.answered(built) == 1, "one of %s to %s is lost or doubled", first, built)
	d.want(d.await(sent, "About "+first).ID < d.await(sent, "About "+second).ID, "%s overtook %s", second, first)
}

// check allows one repeated send for each kill.
func (d *day) check() {
	d.Settle()
	seen, repeats := map[string]bool{}, 0
	for _, text := range d.TG.Texts() {
		if seen[text] && marks.MatchString(text) {
			repeats++
		}
		seen[text] = true
	}
	var integrity string
	d.Query("PRAGMA integrity_check", &integrity)
	d.want(repeats <= d.kills && integrity == "ok", "%d kills led to %d repeats, and the database is %s", d.kills, repeats, integrity)
	d.T.Logf("%d marks, %d kills, %d turns cut off, %d replies repeated, %d calls refused",
		d.marks, d.kills, strings.Count(strings.Join(d.TG.Texts(), "\n"), wentDown), repeats, len(d.TG.Refused()))
}
