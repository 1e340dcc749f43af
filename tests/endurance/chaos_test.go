// Package endurance_test runs the built bridge for long and badly. `make chaos` and `make soak` run the full forms.
package endurance_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

var (
	full = flag.Bool("full", false, "run the long forms")
	seed = flag.Uint64("seed", 1, "the seed of the messages, faults and kills")
)

// Each message carries a mark such as "x17x", by which its reply and its effects are found.
var marks = regexp.MustCompile(`x\d+x`)

// joined matches how Claude Code shows the model a message that came during a turn.
var joined = regexp.MustCompile(`while you were working:\\n[a-z ]+(x\d+x)`)

// setAside is in the notice for a message that was being handled at three kills running.
const setAside = "set it aside"

// A kind of message: its text, how often it is sent, and whether its replies keep order among themselves.
type kind struct {
	text    string
	weight  int
	ordered bool
}

var (
	command   = kind{"/say %s", 30, true}
	question  = kind{"tell me about %s", 25, true}
	toolWork  = kind{"use a tool on %s", 10, false}
	note      = kind{"note: remember %s", 12, false}
	directive = kind{"directive: always %s", 8, false}
	reminder  = kind{"remind me in 200 hours to do %s", 8, false}
	link      = kind{"https://example.invalid/%s", 5, false}
	build     = kind{"build app: write %s", 2, false}
	kinds     = []kind{command, question, toolWork, note, directive, reminder, link, build}
)

type sentMessage struct {
	faketg.Message
	kind kind
	mark string
}

type chaos struct {
	*harness.World
	random *rand.Rand
	repo   string
	sent   []sentMessage
	doubts atomic.Int64 // sends that arrived without the bridge hearing so

	mu       sync.Mutex
	toolUses map[string]int
	steered  map[string]int // the most times that one request held a message which had joined a run
}

func TestChaos(t *testing.T) {
	t.Parallel()
	messages, kills := 120, 12
	if *full {
		messages, kills = 1000, 110
	}
	c := &chaos{World: harness.New(t).WithClaude(), random: rand.New(rand.NewPCG(*seed, 0)), toolUses: map[string]int{}, steered: map[string]int{}}
	c.makeProject()
	c.Model.Handle(c.model)
	end429s := c.injectFaults()
	c.Setenv("TELEGRAM_POLL_SECONDS", "1").Lua(`bridge.command { name = "say", run = function(msg) msg:reply(msg.args) end }`)

	for round := range kills {
		daemon := c.Spawn(c.Command("run"))
		for len(c.sent) < messages*(round+1)/kills {
			c.sendOne()
			time.Sleep(c.upTo(40 * time.Millisecond))
		}
		// Some kills hit start-up and recovery, and some a busy daemon.
		time.Sleep(c.upTo([]time.Duration{20 * time.Millisecond, time.Second, 2 * time.Second}[round%3]))
		if daemon.Exited() {
			t.Fatalf("the daemon ended by itself: %s", daemon.Stderr())
		}
		daemon.Kill()
	}
	end429s() // or the backlog would go at one message a second. TestChaosInFeatures has that limit throughout.
	c.Start()
	c.drain()
	retried := c.retrySetAside()
	c.drain()
	c.Eventually("every build to report", func() bool {
		return len(marked(c.sent, build)) <= strings.Count(strings.Join(c.TG.Texts(), "\n"), "Swipe to go on")
	})
	c.Settle()

	repeats := c.checkReplies()
	if allowed := kills + int(c.doubts.Load()); repeats > allowed {
		t.Errorf("%d replies were repeated, with only %d kills and cut sends", repeats, allowed)
	}
	c.checkEffects()
	var integrity string
	if c.Query("PRAGMA integrity_check", &integrity); integrity != "ok" {
		t.Errorf("the database is damaged: %s", integrity)
	}
	t.Logf("%d messages, %d kills, %d sends cut after arriving, %d replies repeated, %d set aside and retried, %d steered",
		messages, kills, c.doubts.Load(), repeats, retried, len(c.steered))
}

func (c *chaos) upTo(limit time.Duration) time.Duration {
	return time.Duration(c.random.Int64N(int64(limit)))
}

func (c *chaos) git(args ...string) string {
	cmd := exec.Command(tools.Need(c.T, "git"), append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = c.repo, c.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.T.Fatalf("git %v: %s", args, out)
	}
	return string(out)
}

func (c *chaos) makeProject() {
	root := c.T.TempDir()
	c.repo = filepath.Join(root, "app")
	c.Must(os.Mkdir(c.repo, 0o700))
	c.git("init", "-q")
	c.git("commit", "-q", "--allow-empty", "-m", "Start")
	c.Setenv("BRIDGE_PROJECT_ROOTS", root)
}

func (c *chaos) sendOne() {
	pick, k := c.random.IntN(100), 0
	for ; pick >= kinds[k].weight; k++ {
		pick -= kinds[k].weight
	}
	mark := fmt.Sprintf("x%dx", len(c.sent))
	c.sent = append(c.sent, sentMessage{c.TG.Send(fmt.Sprintf(kinds[k].text, mark)), kinds[k], mark})
}

// model answers with the mark of the latest message, after using a tool if that asks for one.
func (c *chaos) model(r fakemodel.Request) fakemodel.Reply {
	c.noteSteering(r)
	text := r.Text()
	found := marks.FindAllString(text, -1)
	if len(found) == 0 {
		return fakemodel.Text("Filed.")
	}
	mark := found[len(found)-1]
	switch {
	case len(r.ToolResults()) > 0:
		c.mu.Lock()
		defer c.mu.Unlock()
		if !r.ToolResults()[0].IsError { // a call that a crash left unanswered is refused, not run
			c.toolUses[mark]++
		}
	case strings.Contains(text, "use a tool on "+mark):
		return fakemodel.Bash("bridge poll")
	case strings.Contains(text, "write "+mark):
		return fakemodel.Tool("Write", fakemodel.Input{"file_path": mark + ".txt", "content": mark})
	}
	return fakemodel.Text("About " + mark + ".")
}

func (c *chaos) noteSteering(r fakemodel.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts, turns := map[string]int{}, strings.Join(r.Texts(), "\n")
	for _, match := range joined.FindAllStringSubmatch(string(r.Body), -1) {
		mark := match[1]
		counts[mark]++
		c.steered[mark] = max(c.steered[mark], counts[mark]+strings.Count(turns, " "+mark))
	}
}

// injectFaults makes one call in so many go wrong, and no message's send twice.
func (c *chaos) injectFaults() (end429s func()) {
	var polls atomic.Int64
	everyPoll := func(n int64) func(faketg.Call) bool { return func(faketg.Call) bool { return polls.Add(1)%n == 0 } }
	c.TG.Fail("getUpdates", faketg.CutAfter().When(everyPoll(41)))
	c.TG.Fail("getUpdates", faketg.BadGateway().When(everyPoll(53)))
	c.TG.Fail("getUpdates", faketg.Hang().When(everyPoll(211)))
	var hit sync.Map
	oneSendIn := func(n uint32, count *atomic.Int64) func(faketg.Call) bool {
		return func(call faketg.Call) bool {
			hash := fnv.New32()
			_, _ = fmt.Fprint(hash, *seed, call.Params["text"])
			if hash.Sum32()%n != 0 {
				return false
			}
			_, again := hit.LoadOrStore(call.Params["text"], true)
			if !again {
				count.Add(1)
			}
			return !again
		}
	}
	var harmless atomic.Int64
	c.TG.Fail("sendMessage", faketg.CutAfter().When(oneSendIn(29, &c.doubts)))
	c.TG.Fail("sendMessage", faketg.CutBefore().When(oneSendIn(31, &harmless)))
	c.TG.Fail("sendMessage", faketg.Status(500, "Internal Server Error").When(oneSendIn(23, &harmless)))
	return c.TG.Fail("sendMessage", faketg.RetryAfter(1).When(oneSendIn(61, &harmless)))
}

// drain waits for as long as the backlog keeps shrinking.
func (c *chaos) drain() {
	const open = `SELECT (SELECT count(*) FROM inbox WHERE done IS NULL) + (SELECT count(*) FROM outbox WHERE finished IS NULL)`
	for left := -1; left != 0; {
		before := left
		c.Eventually("the backlog to move", func() bool {
			c.Query(open, &left)
			left += c.TG.Pending()
			return left != before
		})
	}
}

// retrySetAside presses Retry, as the owner would, for each message that three kills hit and that should leave something behind.
func (c *chaos) retrySetAside() (count int) {
	said := c.TG.Messages()
	for _, m := range c.sent {
		i := slices.IndexFunc(said, func(reply faketg.Message) bool {
			return reply.ReplyTo == m.ID && strings.Contains(reply.Text, setAside)
		})
		if i >= 0 && !m.kind.ordered && m.kind != toolWork {
			c.TG.WaitAnswer(c.TG.Press(said[i], "Retry"))
			count++
		}
	}
	// The same can happen to the end of a build, whose notice quotes nothing.
	for _, notice := range said {
		if notice.ReplyTo == 0 && strings.Contains(notice.Text, setAside) {
			c.TG.WaitAnswer(c.TG.Press(notice, "Retry"))
			count++
		}
	}
	return count
}

func marked(sent []sentMessage, k kind) (list []string) {
	for _, m := range sent {
		if m.kind == k {
			list = append(list, m.mark)
		}
	}
	return list
}

// checkReplies finds an answer or a report for every message, in order within its lane, and counts the repeats.
func (c *chaos) checkReplies() (repeats int) {
	firstReply, seen := map[string]int{}, map[string]bool{}
	byID := map[int]string{}
	for _, m := range c.sent {
		byID[m.ID] = m.mark
	}
	for _, m := range c.TG.Messages() {
		mark := byID[m.ReplyTo]
		if mark == "" {
			mark = marks.FindString(m.Text)
		}
		if mark == "" || m.Silent {
			continue
		}
		if key := mark + m.Text; seen[key] {
			repeats++
		} else if seen[key] = true; firstReply[mark] == 0 {
			firstReply[mark] = m.ID
		}
	}
	latest := map[kind]int{}
	for _, m := range c.sent {
		var replies int
		c.Query(fmt.Sprintf(`SELECT count(*) FROM inbox JOIN outbox ON outbox.event = inbox.id WHERE inbox.name = 'message'
			AND inbox.message_id = %d AND state = 'sent' AND (kind = 'text' OR CAST(body AS TEXT) NOT LIKE '%%👀%%')`, m.ID), &replies)
		id := firstReply[m.mark]
		// The notice for a message that is set aside goes out at once, ahead of its lane.
		if id != 0 && strings.Contains(c.TG.Current(faketg.Message{ID: id, Chat: m.Chat}).Text, setAside) {
			continue
		}
		if heard := c.steered[m.mark]; heard > 1 || heard == 1 && id != 0 {
			c.T.Errorf("%q joined a run, and was heard twice or answered as well", m.Text)
		} else if heard == 1 {
			continue // the answer of that run is its own
		} else if replies == 0 || m.kind.ordered && id == 0 {
			c.T.Errorf("%q was neither answered nor reported", m.Text)
		} else if m.kind.ordered && id < latest[m.kind] {
			c.T.Errorf("%v came before %v, which answers an earlier message",
				c.TG.Current(faketg.Message{ID: id, Chat: m.Chat}), c.TG.Current(faketg.Message{ID: latest[m.kind], Chat: m.Chat}))
		}
		latest[m.kind] = max(latest[m.kind], id)
	}
	return repeats
}

// checkEffects finds each note, directive, reminder and build exactly once, and no tool use twice.
func (c *chaos) checkEffects() {
	var notes []string
	c.Must(filepath.WalkDir(c.Path("notes"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".md" {
			data, _ := os.ReadFile(path)
			notes = append(notes, marks.FindString(string(data)))
		}
		return err
	}))
	var timers string
	c.Query("SELECT coalesce(group_concat(CAST(data AS TEXT)), '') FROM timers", &timers)
	for what, pair := range map[string][2][]string{
		"notes":      {notes, slices.Concat(marked(c.sent, note), marked(c.sent, link))},
		"directives": {marks.FindAllString(c.Read("directives.md"), -1), marked(c.sent, directive)},
		"reminders":  {marks.FindAllString(timers, -1), marked(c.sent, reminder)},
		"builds":     {marks.FindAllString(c.git("log", "--branches=bridge/*", "--format=", "--name-only"), -1), marked(c.sent, build)},
	} {
		if got, want := slices.Sorted(slices.Values(pair[0])), slices.Sorted(slices.Values(pair[1])); !slices.Equal(got, want) {
			c.T.Errorf("the %s are\n%v, not\n%v", what, got, want)
		}
	}
	for mark, uses := range c.toolUses {
		if uses > 1 {
			c.T.Errorf("the tool for %s was used %d times", mark, uses)
		}
	}
	if result := c.CLI("directives", "verify"); result.Code != 0 {
		c.T.Errorf("the directives do not verify: %s", result.Stdout)
	}
}
