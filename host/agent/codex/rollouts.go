package codex

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/agent/usage"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// A rollout is Codex's transcript of a thread. Its first line describes the thread.

// rollouts returns those in a home that a pattern for the thread's id matches, by their paths from there, oldest first.
func rollouts(home, id string) []string {
	found, _ := fs.Glob(os.DirFS(home), "sessions/*/*/*/rollout-*-"+id+".jsonl") // the pattern is well formed
	return found
}

func readRollout(home, id string) (name string, data []byte) {
	if uuid.Validate(id) == nil {
		for _, name = range rollouts(home, id) {
			data, _ = os.ReadFile(filepath.Join(home, name)) // what cannot be read cannot be resumed
		}
	}
	return name, data
}

// Heard implements agent.Engine.
func (e Engine) Heard(session, id string) bool {
	_, data := readRollout(e.private(), session)
	quoted, _ := json.Marshal(id)
	return bytes.Contains(data, append([]byte(`"client_id":`), quoted...))
}

// settingsLine matches the lines that hold a thread's permissions, which mean nothing in another home.
var settingsLine = regexp.MustCompile(`(?m)^.{0,100}"type":"(turn_context|thread_settings_applied)".*\n`)

// copyThread puts a thread into a home under a new id, and returns that. Codex's own fork would not do: only a rollout's first
// line can give a thread our tools, or take them away.
func copyThread(from, to, id string, tools []object) (string, error) {
	name, data := readRollout(from, id)
	if data == nil {
		return "", fault.New(agent.CodeStaleResume, "Codex has no session %s", id)
	}
	fresh := uuid.Must(uuid.NewV7()).String()
	first, rest, _ := bytes.Cut(bytes.ReplaceAll(data, []byte(id), []byte(fresh)), []byte("\n"))
	var line struct {
		Timestamp string `json:"timestamp"`
		Ordinal   *int   `json:"ordinal,omitempty"`
		Type      string `json:"type"`
		Payload   object `json:"payload"`
	}
	if err := json.Unmarshal(first, &line); err != nil || line.Payload == nil {
		return "", fault.New(agent.CodeStaleResume, "the start of Codex's session %s cannot be read", id)
	}
	line.Payload["dynamic_tools"] = tools
	head, _ := json.Marshal(line) // plain data
	// A fork rests on the rollouts that it came from.
	for base, depth := gjson.GetBytes(first, "payload.history_base.thread_id").Str, 0; base != "" && depth < 100; depth++ {
		name, data := readRollout(from, base)
		if base = gjson.GetBytes(data, "payload.history_base.thread_id").Str; data != nil && !files.Exists(filepath.Join(to, name)) {
			_ = files.Write(filepath.Join(to, name), data) // or else Codex says what it lacks
		}
	}
	return fresh, files.Write(filepath.Join(to, strings.Replace(name, id, fresh, 1)), slices.Concat(head, []byte("\n"), settingsLine.ReplaceAll(rest, nil)))
}

// borrow copies a terminal's thread, or one of ours that a terminal may have too.
func (e Engine) borrow(id string, tools []object) (string, error) {
	if len(rollouts(e.owners(), id)) == 0 {
		return copyThread(e.private(), e.private(), id, tools)
	}
	return copyThread(e.owners(), e.private(), id, tools)
}

// ResumeCommand implements agent.Engine. It copies the thread to the owner's home, where a terminal finds it.
func (e Engine) ResumeCommand(dir, session string) string {
	if copied, err := copyThread(e.private(), e.owners(), session, nil); err == nil { // or else it is a terminal's own
		session = copied
	}
	return toolkit.ResumeCommand(runtime.GOOS, dir, "codex resume", session)
}

// maxLookedAt is how many of the latest rollouts Resumable opens.
const maxLookedAt = 2000

// Resumable implements agent.Engine.
func (e Engine) Resumable(dir string, limit int) (found []agent.Resumable, _ error) {
	names := rollouts(e.owners(), "*")
	for _, name := range slices.Backward(names[max(0, len(names)-maxLookedAt):]) {
		if session, ok := describe(filepath.Join(e.owners(), name), dir); ok {
			found = append(found, session)
		}
	}
	slices.SortStableFunc(found, func(a, b agent.Resumable) int { return b.LastActivity.Compare(a.LastActivity) })
	return found[:min(limit, len(found))], nil
}

func describe(path, dir string) (session agent.Resumable, ok bool) {
	file, err := os.Open(path)
	if err != nil {
		return session, false
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 8<<20)
	lines.Scan()
	thread := gjson.GetBytes(lines.Bytes(), "payload")
	info, err := file.Stat()
	if err != nil || !files.Same(thread.Get("cwd").Str, dir) || thread.Get("source").IsObject() { // that is a subagent's
		return session, false
	}
	session = agent.Resumable{ID: thread.Get("id").Str, LastActivity: info.ModTime(), Headless: thread.Get("source").Str == "exec"}
	for n := 0; n < 100 && session.Title == "" && lines.Scan(); n++ {
		if event := gjson.GetBytes(lines.Bytes(), "payload"); event.Get("type").Str == "user_message" {
			session.Title = event.Get("message").Str
		} else if event.Get("item.type").Str == "UserMessage" {
			session.Title = event.Get("item.content.0.text").Str
		}
	}
	title := []rune(strings.Join(strings.Fields(session.Title), " "))
	session.Title = string(title[:min(len(title), 120)])
	return session, session.Title != ""
}

// Transcripts implements agent.Engine.
func (e Engine) Transcripts() (sources []usage.Source) {
	for _, dir := range []string{filepath.Join(e.owners(), "sessions"), filepath.Join(e.owners(), "archived_sessions"), filepath.Join(e.private(), "sessions")} {
		sources = append(sources, usage.Source{Dir: dir, Prefix: e.Name() + ":", Read: readLine})
	}
	return sources
}

// readLine looks no further into most lines than their type, which comes early.
func readLine(line []byte) (read usage.Line) {
	start := line[:min(len(line), 128)]
	if bytes.Contains(start, []byte(`"session_meta"`)) {
		read.Dir = gjson.GetBytes(line, "payload.cwd").Str
	}
	if !bytes.Contains(start, []byte(`"token_usage_record"`)) || !gjson.ValidBytes(line) {
		return read
	}
	all := gjson.ParseBytes(line)
	record := all.Get("payload")
	used := record.Get("usage")
	cached, written := used.Get("cached_input_tokens").Int(), used.Get("cache_write_input_tokens").Int()
	return usage.Line{
		ID: record.Get("response_id").Str, Session: record.Get("session_id").Str, Model: record.Get("model").Str, At: all.Get("timestamp").Time(),
		Tokens: usage.Tokens{
			Input: max(0, used.Get("input_tokens").Int()-cached-written), Output: used.Get("output_tokens").Int(), CacheRead: cached, CacheCreation: written,
		},
	}
}
