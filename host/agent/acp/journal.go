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
	instructions  string // the digest of this turn's
}

type entry struct {
	usage.Line
	Instructions string `json:",omitempty"`
}

func (e Engine) journal(id string) *journal {
	session := e.Name() + ":" + id
	return &journal{path: filepath.Join(e.folder("turns"), fmt.Sprintf("%.12x.jsonl", sha256.Sum256([]byte(session)))), session: session}
}

// instructs reports whether the session's latest turn had other instructions, or there was none.
func (j *journal) instructs(instructions string) bool {
	j.instructions = fmt.Sprintf("%.12x", sha256.Sum256([]byte(instructions)))
	data, _ := os.ReadFile(j.path)
	return !bytes.HasSuffix(data, []byte(j.instructions+"\"}\n"))
}

func (j *journal) add(dir string, result agent.Result, heard bool) {
	u := result.Usage
	e := entry{Line: usage.Line{Dir: dir, Session: j.session, Model: result.Model}}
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
