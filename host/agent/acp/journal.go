package acp

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/usage"
	"bridge/host/sys/files"
)

// journal is our own record of a session, since the protocol has none: each turn's tokens, and the instructions that it has had.
type journal struct {
	path, session string
	last          entry
	instructions  string // the digest of this turn's
}

type entry struct {
	usage.Line
	Instructions string   `json:",omitempty"`
	Copies       []string `json:",omitempty"` // the owner's files in its home
}

func (e Engine) journal(id string) *journal {
	session := e.Name() + ":" + id
	j := &journal{path: filepath.Join(e.folder("turns"), fmt.Sprintf("%.12x.jsonl", sha256.Sum256([]byte(session)))), session: session}
	data, _ := os.ReadFile(j.path) // a new session has none
	data = bytes.TrimSpace(data)
	_ = json.Unmarshal(data[bytes.LastIndexByte(data, '\n')+1:], &j.last) // or else the instructions are given again
	return j
}

// instructs reports whether the session's latest turn had other instructions, or there was none.
func (j *journal) instructs(instructions string) bool {
	j.instructions = fmt.Sprintf("%.12x", sha256.Sum256([]byte(instructions)))
	return j.last.Instructions != j.instructions
}

func (j *journal) add(s *session, result agent.Result, heard bool) {
	u := result.Usage
	e := entry{Line: usage.Line{Dir: s.spec.Dir, Session: j.session, Model: result.Model}, Copies: s.copies()}
	if e.Tokens = (usage.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheCreation: u.CacheWrite}); u != (agent.Usage{}) {
		e.At = time.Now()
	}
	if heard {
		e.Instructions = j.instructions
	}
	before, _ := os.ReadFile(j.path)
	line, _ := json.Marshal(e)                                     // plain data
	_ = files.Write(j.path, append(append(before, line...), '\n')) // or else the instructions are given again
}

// Transcripts implements agent.Engine. The folder has those of every ACP agent, so only the first preset names it.
func (e Engine) Transcripts() []usage.Source {
	if e.Name() != Presets()[0] {
		return nil
	}
	return []usage.Source{{Dir: e.folder("turns"), Read: func(line []byte) (read usage.Line) {
		_ = json.Unmarshal(line, &read) // half a line says nothing
		return read
	}}}
}
