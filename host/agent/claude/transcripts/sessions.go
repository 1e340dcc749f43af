package transcripts

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/files"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"
)

const (
	// headSize bounds the search for a first prompt, which may carry images.
	headSize = 16 << 20
	// tailSize bounds the search for a title. Claude Code repeats it near the end of the file.
	tailSize = 128 << 10
	maxTitle = 120
)

// Sessions lists up to limit sessions that were started in projectDir, latest first. It reads only
// the ends of the files it returns, and leaves out those that are unreadable or hold no message.
func Sessions(configDir, projectDir string, limit int) ([]agent.Resumable, error) {
	dir, err := filepath.Abs(projectDir)
	if err != nil {
		return nil, fmt.Errorf("find the project folder %s: %w", projectDir, err)
	}
	dir = files.RealPath(dir)
	found, err := sessionFiles(configDir, dir)
	if err != nil {
		return nil, err
	}
	sessions := []agent.Resumable{}
	for _, f := range found {
		if len(sessions) >= limit {
			break
		}
		s, cwd := readSession(f)
		// Directories can share a folder of transcripts, and a session resumes only in its own.
		start := startDir(f.folder, cwd)
		if s != nil && (start == "" || norm.NFC.String(start) == norm.NFC.String(dir)) {
			sessions = append(sessions, *s)
		}
	}
	return sessions, nil
}

// sessionFiles lists a directory's transcripts, latest first.
func sessionFiles(configDir, dir string) (found []file, err error) {
	// macOS takes composed and decomposed accents as the same path, but they name different folders.
	for _, folder := range slices.Compact([]string{folderName(dir), folderName(norm.NFC.String(dir))}) {
		parent := filepath.Join(configDir, "projects", folder)
		entries, err := os.ReadDir(parent)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("list the sessions of %s: %w", dir, err)
		}
		for _, e := range entries {
			// Older versions kept their subagents' files beside the sessions.
			if !strings.HasSuffix(e.Name(), ".jsonl") || strings.HasPrefix(e.Name(), "agent-") {
				continue
			}
			f := file{path: filepath.Join(parent, e.Name()), folder: folder}
			if f.now, err = stampOf(f.path); err == nil {
				found = append(found, f)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b file) int { return cmp.Compare(b.now.Modified, a.now.Modified) })
	return found, nil
}

// readSession describes a transcript and gives the directory of its first message, or returns nil.
func readSession(f file) (s *agent.Resumable, cwd string) {
	in, err := os.Open(f.path)
	if err != nil {
		return nil, ""
	}
	defer func() { _ = in.Close() }()

	titles, prompt := map[string]string{}, ""
	note := func(line []byte) {
		if key, ok := titleKeys[gjson.GetBytes(line, "type").Str]; ok && gjson.ValidBytes(line) {
			titles[key] = gjson.GetBytes(line, key).Str
		}
	}
	head := bufio.NewScanner(io.LimitReader(in, headSize))
	head.Buffer(nil, 2*headSize)
	for prompt == "" && head.Scan() {
		note(head.Bytes())
		line := gjson.ParseBytes(head.Bytes())
		if line.Get("type").Str != "user" {
			continue
		}
		if s == nil {
			s = &agent.Resumable{Headless: strings.HasPrefix(line.Get("entrypoint").Str, "sdk")}
			cwd = line.Get("cwd").Str
		}
		prompt = promptOf(line)
	}
	if s == nil {
		return nil, ""
	}
	tail := make([]byte, min(f.now.Size, tailSize))
	n, _ := in.ReadAt(tail, f.now.Size-int64(len(tail))) // without the tail, the prompt is the title
	for line := range bytes.Lines(tail[:n]) {
		note(line)
	}
	s.ID, s.LastActivity = strings.TrimSuffix(filepath.Base(f.path), ".jsonl"), time.Unix(0, f.now.Modified)
	s.Title = oneLine(cmp.Or(titles["customTitle"], titles["aiTitle"], titles["summary"], prompt))
	return s, cwd
}

// titleKeys says, by a line's type, where it holds something that can name a session.
var titleKeys = map[string]string{"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}

// promptOf returns what the person wrote. Claude Code wraps its own insertions in tags.
func promptOf(line gjson.Result) string {
	if line.Get("isMeta").Bool() {
		return ""
	}
	for _, block := range line.Get("message.content").Array() {
		text := strings.TrimSpace(cmp.Or(block.Str, block.Get("text").Str))
		if text != "" && (text[0] != '<' || text[len(text)-1] != '>') {
			return text
		}
	}
	return ""
}

func oneLine(text string) string {
	var runes []rune
	for word := range strings.FieldsSeq(text) {
		if runes = append(append(runes, ' '), []rune(word)...); len(runes) > 1+maxTitle {
			return string(runes[1:maxTitle]) + "…"
		}
	}
	return strings.TrimSpace(string(runes))
}
