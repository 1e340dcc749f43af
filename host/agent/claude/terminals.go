package claude

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/proc"
)

// Terminals implements agent.Engine. It reads the files behind `claude agents --json`, which takes 80 ms and gives no
// times. Their format is not documented, so a test holds it against the real program.
func (e Engine) Terminals() (terminals []agent.Terminal) {
	dir := filepath.Join(configDir(e.Env), "sessions")
	entries, _ := os.ReadDir(dir) // it is made by the first session
	for _, entry := range entries {
		pid, _ := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json"))
		process := proc.Identify(pid)
		if !process.Alive() {
			continue
		}
		record := readRecord(filepath.Join(dir, entry.Name()))
		if record.Get("kind").Str == "interactive" && !headless(record.Get("entrypoint").Str) && wrote(process, record) {
			terminals = append(terminals, terminalOf(record))
		}
	}
	return terminals
}

// headless reports whether a program drives a session with this entry point, as the bridge does its own.
func headless(entrypoint string) bool { return strings.HasPrefix(entrypoint, "sdk") }

// readRecord tries again if it catches the file half written, or a busy session would seem to have closed.
func readRecord(path string) gjson.Result {
	for range 3 {
		if data, err := os.ReadFile(path); err == nil && gjson.ValidBytes(data) {
			return gjson.ParseBytes(data)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return gjson.Result{}
}

// wrote tells a record's own process from a later one with its id: a session that is killed leaves its record behind.
func wrote(process proc.ID, record gjson.Result) bool {
	if runtime.GOOS == "linux" { // where a start is counted in ticks since boot
		return !record.Get("procStart").Exists() || record.Get("procStart").Int() == process.Started
	}
	return process.Started/1000 <= record.Get("startedAt").Int()
}

func terminalOf(record gjson.Result) agent.Terminal {
	started := record.Get("startedAt").Int()
	t := agent.Terminal{
		ID: record.Get("sessionId").Str, Dir: record.Get("cwd").Str, State: agent.Idle,
		Started: time.UnixMilli(started), Since: time.UnixMilli(max(started, record.Get("statusUpdatedAt").Int())),
	}
	switch record.Get("status").Str { // with "shell", only a command in the background is left
	case "busy":
		t.State = agent.Busy
	case "waiting":
		t.State = agent.Waiting
	}
	if typed := record.Get("promptedAt"); typed.Exists() {
		t.Prompted = time.UnixMilli(typed.Int())
	}
	if record.Get("nameSource").Str == "user" {
		t.Name = record.Get("name").Str
	}
	return t
}

// LastAnswer implements agent.Engine.
func (e Engine) LastAnswer(session string) string {
	for _, path := range e.transcriptsOf(session) {
		for _, line := range slices.Backward(bytes.Split(endOf(path, lookBack), []byte("\n"))) {
			if gjson.GetBytes(line, "type").Str != "assistant" || !gjson.ValidBytes(line) || gjson.GetBytes(line, "isSidechain").Bool() {
				continue
			}
			if text := gjson.GetBytes(line, `message.content.#(type=="text").text`).Str; strings.TrimSpace(text) != "" {
				return text
			}
		}
	}
	return ""
}

func (e Engine) transcriptsOf(session string) (paths []string) {
	projects := filepath.Join(configDir(e.Env), "projects")
	found, _ := fs.Glob(os.DirFS(projects), "*/"+session+".jsonl")
	for _, name := range found {
		paths = append(paths, filepath.Join(projects, name))
	}
	return paths
}

// endOf returns up to size bytes from the end of a file, or what it can read of them.
func endOf(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	end, _ := file.Seek(0, io.SeekEnd)
	data := make([]byte, min(end, size))
	n, _ := file.ReadAt(data, end-int64(len(data)))
	return data[:n]
}
