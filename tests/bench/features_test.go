package bench

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/store"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// owner has every engine, another computer, and size times the usual amount of everything.
type owner struct {
	*harness.World
	size, topics int
	shop         string
}

func newOwner(b *testing.B, size int) *owner {
	o := &owner{World: harness.New(b), size: size}
	laptop := o.Computer()
	o.shop = o.WithShop()
	o.WithEngine("claude").WithEngine("codex").WithEngine("gemini").Lua(`bridge.settings.projects = { shop = { check = "node --check cart.js" } }`)
	var grants []agent.Grant
	for i := range 200 * size {
		o.WriteAt(filepath.Join(o.shop, "src", fmt.Sprint(i/20), fmt.Sprint(i, ".js")), strings.Repeat(fmt.Sprintf("let a = %d\n", i), 200))
		o.Write(fmt.Sprintf("notes/%d/%d.md", i/20, i), strings.Repeat(fmt.Sprintf("tomato soup %d\n", i), 50))
		grants = append(grants, agent.Grant{Action: agent.Fetch, Scope: fmt.Sprintf("host%d.example.com", i)})
	}
	o.GitIn(o.shop, "add", ".")
	o.GitIn(o.shop, "commit", "--quiet", "--message=Grow")
	for _, path := range []string{o.Path("workspace/big.bin"), filepath.Join(laptop.WithShop(), "big.bin")} {
		o.WriteAt(path, strings.Repeat("0123456789", 100_000*size))
	}
	o.Must(os.MkdirAll(o.Path("state"), 0o700))
	o.Alter(store.Space("grants").Set(o.shop, grants[:10*size]))
	o.Reach("laptop", laptop.Start())
	o.Start().Add("laptop")
	return o
}

// topic begins a new one with some commands.
func (o *owner) topic(commands ...string) faketg.Option {
	o.topics++
	for _, command := range commands {
		untilSaid(o.World, command, "", faketg.InTopic(100+o.topics))()
	}
	return faketg.InTopic(100 + o.topics)
}

// turn sends a message whose model takes some steps, and waits for the answer.
func (o *owner) turn(in faketg.Option, text string, steps ...fakemodel.Reply) (faketg.Message, time.Duration) {
	end := rand.Text()
	o.Model.Script(append(steps, fakemodel.Text(fmt.Sprint(end, " ", mathrand.Perm(15*o.size))))...)
	o.Settle()
	began := time.Now()
	o.TG.Send(text, in)
	answer := o.TG.WaitFor(func(m faketg.Message) bool { return !m.Silent && strings.Contains(m.Text, end) })
	return answer, answer.Sent.Sub(began)
}

func (o *owner) turns(in faketg.Option, text string, steps ...fakemodel.Reply) timer {
	o.turn(in, "hello")
	return func() time.Duration {
		_, took := o.turn(in, text, steps...)
		return took
	}
}

// edit changes five files for each size.
func (o *owner) edit() fakemodel.Reply {
	return fakemodel.Bash(fmt.Sprintf(`for f in $(ls src/*/* | head -%d); do seq -f "// %%g $$$RANDOM" 20 >> $f; done`, 5*o.size))
}

// tap presses a button, and waits for a new message or a change that holds want.
func (o *owner) tap(on faketg.Message, label, want string) (faketg.Message, time.Duration) {
	o.Settle()
	began, all := time.Now(), o.TG.Messages()
	o.TG.Press(on, label)
	return o.TG.WaitAfter(all[len(all)-1], want), time.Since(began)
}

// afterWork times something that follows a turn in the checkout.
func (o *owner) afterWork(then func(in faketg.Option, answer faketg.Message) time.Duration) timer {
	in := o.topic("/work shop")
	return func() time.Duration {
		answer, _ := o.turn(in, "edit", o.edit())
		o.Settle()
		defer o.GitIn(o.shop, "checkout", "--quiet", ".")
		return then(in, answer)
	}
}

func workCommand(command, want string) func(*owner) timer {
	return func(o *owner) timer {
		return o.afterWork(func(in faketg.Option, _ faketg.Message) time.Duration { return untilSaid(o.World, command, want, in)() })
	}
}

func workButton(label, want string) func(*owner) timer {
	return func(o *owner) timer {
		return o.afterWork(func(_ faketg.Option, answer faketg.Message) time.Duration {
			_, took := o.tap(answer, label, want)
			return took
		})
	}
}

func inChat(text, want string) func(*owner) timer {
	return func(o *owner) timer { return untilSaid(o.World, text, want) }
}

func withEngine(name string, steps ...fakemodel.Reply) func(*owner) timer {
	return func(o *owner) timer { return o.turns(o.topic("/bind shop", "/engine "+name), "go on", steps...) }
}

var grep = fakemodel.Bash("grep -rc total src | wc -l")

var features = []struct {
	name    string
	prepare func(*owner) timer
}{
	{"claude answer", withEngine("claude")},
	{"codex answer", withEngine("codex")},
	{"acp answer", withEngine("gemini")},
	{"claude command", withEngine("claude", grep)},
	{"codex command", withEngine("codex", grep)},
	{"work turn", func(o *owner) timer {
		turn := o.turns(o.topic("/work shop"), "edit", o.edit())
		return func() time.Duration {
			defer o.GitIn(o.shop, "checkout", "--quiet", ".")
			return turn()
		}
	}},
	{"undo", workCommand("/undo", "Undone")},
	{"undo button", workButton("Undo", "Undone")},
	{"diff", workCommand("/diff", "files changed")},
	{"diff button", workButton("Diff", "files changed")},
	{"checked build", func(o *owner) timer {
		return func() time.Duration {
			report, took := o.turn(o.topic(), "build shop: edit", o.edit())
			o.Contains(report.Text, "✅")
			return took
		}
	}},
	{"merge", func(o *owner) timer {
		return func() time.Duration {
			report, _ := o.turn(o.topic(), "build shop: edit", o.edit())
			o.GitIn(o.shop, "commit", "--quiet", "--allow-empty", "--message=Mine")
			question, asking := o.tap(report, "Merge", "into main")
			_, merging := o.tap(question, "Merge", "Merged")
			return asking + merging
		}
	}},
	{"every", func(o *owner) timer {
		set := untilSaid(o.World, "/every year on March 5 at 8am: @shop what changed?", "I will run")
		median(5*o.size, set)
		return set
	}},
	{"every list", inChat("/every", "epeat")},
	{"find", inChat("/find tomato soup", "1. ")},
	{"find shell", func(o *owner) timer { return wholeProcess(o.World, "", "find", "tomato", "soup") }},
	{"find tool", func(o *owner) timer {
		return o.turns(o.topic(), "look", fakemodel.Tool("mcp__bridge__find", fakemodel.Input{"words": "tomato soup"}))
	}},
	{"get file", inChat("/get workspace/big.bin", "big.bin")},
	{"get folder", inChat("/get shop/src", "Files: ")},
	{"get remote", inChat("/get laptop/shop/big.bin", "big.bin")},
	{"history", func(o *owner) timer {
		in := o.topic()
		for range 2 * o.size {
			o.turn(in, "hello")
			untilSaid(o.World, "/new", "", in)()
		}
		return untilSaid(o.World, "/history", "Which conversation", in)
	}},
	{"grants", inChat("/grants", "host0")},
	{"backup", func(o *owner) timer { return wholeProcess(o.World, "", "backup", filepath.Join(o.Model.Home, "b.zip")) }},
	{"restore", func(o *owner) timer {
		file := filepath.Join(o.Model.Home, "b.zip")
		wholeProcess(o.World, "", "backup", file)()
		return func() time.Duration {
			fresh := &harness.World{T: o.T, Binary: o.Binary, Model: o.Model, Env: append(slices.Clone(o.Env), "BRIDGE_HOME="+o.T.TempDir())}
			return wholeProcess(fresh, "", "restore", file)()
		}
	}},
}

// BenchmarkFeatures times each feature from the owner's act to its result. Small is a project of 200 files with 5 changed, 200
// notes, a file of 1 MB, 10 grants, 5 repeats and 2 past conversations. Large is ten times that.
func BenchmarkFeatures(b *testing.B) {
	small, large := newOwner(b, 1), newOwner(b, 10)
	for _, feature := range features {
		b.Run(feature.name, func(b *testing.B) {
			scale(b, 3, feature.prepare(small), feature.prepare(large))
		})
	}
}
