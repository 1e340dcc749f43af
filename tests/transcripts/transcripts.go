// Package transcripts writes realistic Claude Code transcripts from a seed, and
// counts transcripts the slow and obvious way, for tests and benchmarks of the scanner.
package transcripts

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Spec describes a history. The same Spec always gives the same bytes.
type Spec struct {
	Seed     uint64
	Files    int       // sessions, forks and subagents; sizes vary widely
	Messages int       // distinct replies, at least one a file
	Bytes    int64     // the size to aim for; a message takes about 5 KB at the least
	End      time.Time // nothing is later; the default is the start of 2026
	Days     int       // how far back sessions start; the default is 28

	Shuffle bool // put keys in any order
	Respell bool // vary spacing, line ends and escapes; ccusage misses such lines
	Damage  bool // add broken lines and half-written last lines, which hold no further usage
}

// Gigabyte is the history that the speed targets are stated for.
func Gigabyte() Spec { return Spec{Seed: 1, Files: 400, Messages: 100_000, Bytes: 1e9} }

// Totals is the use of a set of messages.
type Totals struct{ Input, Output, CacheCreation, CacheRead, Messages int64 }

func (t *Totals) add(o Totals) {
	*t = Totals{t.Input + o.Input, t.Output + o.Output, t.CacheCreation + o.CacheCreation, t.CacheRead + o.CacheRead, t.Messages + o.Messages}
}

// History is what Write made.
type History struct {
	Totals Totals
	Paths  []string
	Bytes  int64
}

// session is one transcript being written.
type session struct {
	id, cwd, model, agent string
	at                    time.Time
	parent                string    // the uuid of the last line
	replies               []message // the first few, for a fork or a subagent to repeat
}

type generator struct {
	Spec
	History
	rand *rand.Rand
	text corpus
	buf  []byte // the file being written
}

// Write creates a history under configDir/projects. Files are dated by their last line.
func Write(configDir string, spec Spec) (History, error) {
	if spec.Files < 1 || spec.Messages < spec.Files {
		return History{}, fmt.Errorf("%d messages cannot fill %d files", spec.Messages, spec.Files)
	}
	spec.End, spec.Days = cmp.Or(spec.End, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)), cmp.Or(spec.Days, 28)
	g := &generator{Spec: spec, rand: rand.New(rand.NewPCG(spec.Seed, 0))}
	g.text = newCorpus(g.rand)
	var previous *session
	for left := spec.Files; left > 0; left-- {
		spare := spec.Messages - int(g.Totals.Messages) - left
		messages := 1 + spare
		if left > 1 {
			messages = 1 + min(spare, int(g.rand.ExpFloat64()*float64(spare)/float64(left)+0.5))
		}
		s := g.begin(previous)
		g.converse(s, messages)
		if err := g.save(configDir, s); err != nil {
			return History{}, err
		}
		if s.agent == "" {
			previous = s
		}
	}
	return g.History, nil
}

// begin starts a file: a new session, or a subagent or a fork of the previous one.
func (g *generator) begin(previous *session) *session {
	g.buf = g.buf[:0]
	s := &session{
		id: g.uuid(), parent: g.uuid(),
		cwd:   g.pick("/home/user/work", "/home/user/src/shop", "/home/user/src/api", "/home/user/my notes", "/srv/site.v2"),
		model: g.pick("claude-opus-5-6", "claude-opus-5-6", "claude-sonnet-4-5", "claude-haiku-4-5"),
		at:    g.End.Add(-time.Duration(1+g.rand.Int64N(int64(g.Days)*86400)) * time.Second),
	}
	switch kind := g.rand.IntN(10); {
	case previous == nil:
	case kind < 3:
		s.id, s.cwd, s.at, s.agent = previous.id, previous.cwd, previous.at, g.hex(17)
		replay := previous.replies[0]
		replay.request = "req_" + g.hex(22)
		g.writeReply(s, replay)
	case kind < 4:
		s.cwd, s.at = previous.cwd, previous.at
		for _, m := range previous.replies {
			if m.request != "" { // ccusage would count the copy again
				g.writeReply(s, m)
			}
		}
	}
	return s
}

// converse writes a number of replies with all that surrounds them.
func (g *generator) converse(s *session, messages int) {
	step := min(time.Minute, g.End.Sub(s.at)/time.Duration(messages+1))
	for i := range messages {
		s.at = s.at.Add(time.Duration(g.rand.Int64N(int64(step) + 1)))
		if i%12 == 0 {
			g.writePrompt(s)
		}
		m := g.newMessage(s)
		g.writeReply(s, m)
		g.Totals.add(m.usage)
		if len(s.replies) < 40 {
			s.replies = append(s.replies, m)
		}
		// What the tools printed makes up the size.
		owed := g.Spec.Bytes*g.Totals.Messages/int64(g.Messages) - g.History.Bytes - int64(len(g.buf))
		g.writeAftermath(s, m, int(min(max(owed, 0), 1<<20)))
	}
	if g.Damage && g.rand.IntN(2) == 0 {
		g.writeBroken(s)
	}
}

func (g *generator) save(configDir string, s *session) error {
	folder := filepath.Join(configDir, "projects", strings.NewReplacer("/", "-", " ", "-", ".", "-").Replace(s.cwd))
	path := filepath.Join(folder, s.id+".jsonl")
	if s.agent != "" {
		path = filepath.Join(folder, s.id, "subagents", "agent-"+s.agent+".jsonl")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path, g.buf, 0o600); err != nil {
		return err
	}
	g.Paths = append(g.Paths, path)
	g.History.Bytes += int64(len(g.buf))
	return os.Chtimes(path, s.at, s.at)
}

func (g *generator) pick(choices ...string) string { return choices[g.rand.IntN(len(choices))] }

func (g *generator) hex(digits int) string {
	return fmt.Sprintf("%016x%016x", g.rand.Uint64(), g.rand.Uint64())[:digits]
}

func (g *generator) uuid() string {
	h := g.hex(32)
	return h[:8] + "-" + h[8:12] + "-4" + h[13:16] + "-a" + h[17:20] + "-" + h[20:]
}
