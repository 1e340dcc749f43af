package toolkit

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/clip"
	"bridge/host/sys/files"
	"bridge/host/sys/sandbox"
)

const (
	toolShell = "run_command"
	toolRead  = "read_path"
	toolPlan  = "propose_plan"
	// ToolAsk is for an agent that has no tool of its own for questions.
	ToolAsk = "ask_owner"

	maxResult                      = 30_000 // bytes of a command's output or a file's text
	defaultTimeout, longestTimeout = 2 * time.Minute, time.Hour
)

// Tools lists all that a session has, in the form that MCP gives them.
func Tools(spec agent.Spec) (tools []Object) {
	add := func(name, properties string) {
		schema := json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)
		tools = append(tools, Object{"name": name, "description": spec.Texts[name], "inputSchema": schema})
	}
	if spec.Profile.Reads || spec.Profile.Asks {
		add(toolRead, `"path":{"type":"string"},"from":{"type":"integer"}`)
	}
	if spec.Profile.Asks {
		add(toolShell, `"command":{"type":"string"},"timeout":{"type":"integer"},"outside":{"type":"boolean"},"purpose":{"type":"string"}`)
		add(toolPlan, `"plan":{"type":"string"}`)
		add(ToolAsk, `"question":{"type":"string"},"options":{"type":"array","items":{"type":"string"}}`)
	}
	for _, call := range spec.Calls {
		tools = append(tools, Object{"name": call.Name, "description": call.Description, "inputSchema": call.Schema})
	}
	return tools
}

// remark is a line of ours among a tool's output.
func (t *Turn) remark(name string, figures ...any) string {
	return "[" + strings.TrimSpace(t.Spec.Texts[name]+" "+fmt.Sprint(figures...)) + "]"
}

// Instructions returns the system prompt, with the project's instructions for agents and those in the owner's file.
func (t *Turn) Instructions(owners string) string {
	parts, sources := []string{t.Spec.SystemPrompt}, []string{}
	if t.Spec.Profile.Extensions && owners != "" {
		sources = append(sources, owners)
	}
	for _, name := range []string{"AGENTS.override.md", "AGENTS.md", "CLAUDE.md"} {
		file := filepath.Join(t.Spec.Dir, name)
		if t.Spec.Profile.Repository && files.Exists(file) && files.Within(files.RealPath(t.Spec.Dir), files.RealPath(file)) {
			sources = append(sources, file)
			break
		}
	}
	for _, file := range sources {
		if text, err := files.ReadText(file, 256<<10); err == nil && text != "" && t.ruling(agent.Read, file) == agent.Free {
			parts = append(parts, "# "+filepath.Base(file)+"\n\n"+text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// Prompt returns the turn's text, with what plan mode asks of the agent.
func (t *Turn) Prompt() string {
	if t.Input.Plan {
		return t.Input.Text + "\n\n" + t.Spec.Texts["plan_first"]
	}
	return t.Input.Text
}

// Use runs one of Tools. It may be called from any goroutine.
func (t *Turn) Use(name string, args gjson.Result) ([]Block, error) {
	t.mu.Lock()
	if t.Err() != nil {
		t.mu.Unlock()
		return nil, t.Err()
	}
	t.working++
	t.mu.Unlock()
	defer func() {
		t.Emit(agent.Event{Kind: "tool_done"})
		t.mu.Lock()
		defer t.mu.Unlock()
		t.working--
		t.idle.Broadcast()
	}()
	switch {
	case !slices.ContainsFunc(Tools(t.Spec), func(tool Object) bool { return tool["name"] == name }):
		return nil, errors.New(cmp.Or(t.Input.Denial, "denied"))
	case name == toolShell:
		return t.shell(args)
	case name == toolRead:
		return t.read(files.Resolve(t.Spec.Dir, args.Get("path").Str), int(args.Get("from").Int()))
	case name == toolPlan:
		_, err := t.Decide(t, agent.Request{Kind: "plan", Action: agent.Tool, Tool: name, Subject: args.Get("plan").Str}, agent.Asked, agent.Free)
		t.Planning.CompareAndSwap(true, err != nil)
		return text(t.Spec.Texts["approved"]), err
	case name == ToolAsk:
		q := agent.Question{Question: args.Get("question").Str, Options: []agent.Option{}}
		for _, option := range args.Get("options").Array() {
			q.Options = append(q.Options, agent.Option{Label: option.String()})
		}
		d, err := t.Decide(t, agent.Request{Kind: "question", Action: agent.Tool, Tool: name, Questions: []agent.Question{q}}, agent.Asked, agent.Free)
		return text(d.Answers[q.Question]), err
	}
	t.Announce(agent.Tool, ServerName+" "+name, "")
	return Call(t, t.Spec, name, args, MaxPictures)
}

// Box returns what commands may reach in this turn, or nil if they have no sandbox.
func (t *Turn) Box(readOnly bool) (*sandbox.Box, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if spec := t.Spec; spec.Sandbox != nil && t.boxes[readOnly] == nil {
		if readOnly {
			spec.Profile.Edits = agent.Never
		}
		box, err := spec.Box(t.Rules, t.Temp, nil)
		if err != nil {
			return nil, err
		}
		t.boxes[readOnly] = &box
	}
	return t.boxes[readOnly], nil
}

func (t *Turn) shell(args gjson.Result) ([]Block, error) {
	r, leave := CommandRequest(toolShell, args.Get("command").Str), agent.Asked
	t.Announce(agent.Shell, toolShell, r.Subject)
	box, err := t.Box(t.Planning.Load())
	if r.Description = args.Get("purpose").Str; err != nil {
		return nil, err
	} else if box != nil && args.Get("outside").Bool() {
		box, r.Sandbox, r.Grant = nil, agent.Leaves, ""
	} else if box != nil {
		if r.Sandbox, r.Grant = agent.Inside, ""; t.Spec.Profile.Trusted {
			leave = agent.Free
		}
	}
	if _, err := t.Decide(t, r, leave, t.Rules(agent.Shell, r.Subject)); err != nil {
		return nil, err
	}
	id := rand.Text()
	t.Runs(id)
	defer t.Ended(id)
	var output Tail
	tree, release, err := Command{
		Line: r.Subject, Env: append(t.Spec.Environment(), "NO_COLOR=1"), Output: &output, Box: box,
		Allow: func(ctx context.Context, host string) bool { return t.Reach(ctx, toolShell, host) },
	}.Start(t.Spec)
	if err != nil {
		return nil, err
	}
	limit := time.Duration(min(max(args.Get("timeout").Int(), 0), int64(longestTimeout/time.Second))) * time.Second
	end := t.remark("too_slow")
	if tree.Await(t, cmp.Or(limit, defaultTimeout), time.Second) == nil {
		end = t.remark("exit_status", 0)
		if exit, failed := errors.AsType[*exec.ExitError](tree.Wait()); failed {
			end = t.remark("exit_status", exit.ExitCode())
		}
	}
	release()
	said := output.Last(maxResult)
	if len(output.Last(2*maxResult)) > len(said) {
		said = t.remark("output_cut") + "\n" + said
	}
	return text(said + "\n" + end), t.Err()
}

func (t *Turn) read(path string, from int) ([]Block, error) {
	t.Announce(agent.Read, toolRead, path)
	judged := files.RealPath(path)
	if err := t.Read(toolRead, path); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if info.IsDir() {
		entries, err := os.ReadDir(path)
		var names []string
		for _, entry := range entries[:min(len(entries), 1000)] {
			names = append(names, entry.Name()+map[bool]string{true: "/"}[entry.IsDir()])
		}
		if more := len(entries) - len(names); more > 0 {
			names = append(names, t.remark("more_files", more))
		}
		return text(strings.Join(names, "\n")), err
	} else if !info.Mode().IsRegular() || info.Size() > MaxPictures {
		return nil, fmt.Errorf("%s is no file, or is over 7 MB", path)
	}
	data, err := readJudged(judged)
	switch kind := http.DetectContentType(data); {
	case err != nil:
		return nil, err
	case isPicture(kind):
		return []Block{{Type: "image", Kind: kind, Data: data}}, nil
	case !isText(kind) && (!utf8.Valid(data) || slices.Contains(data, 0) || kind == "application/pdf"): // a text may start as a format does, with BM or ID3
		return nil, fmt.Errorf("%s is of the kind %s, which this cannot show", path, kind)
	}
	lines := strings.SplitAfter(string(data), "\n")
	rest := strings.Join(lines[min(max(from-1, 0), len(lines)):], "")
	if len(rest) > maxResult {
		rest = clip.Start(rest, maxResult)
		rest += "\n" + t.remark("text_cut", max(from, 1)+strings.Count(rest, "\n"), "/", len(lines))
	}
	return text(rest), nil
}

// readJudged reads a path that had no link in it when it was judged. A command that is running may have put one there since.
func readJudged(path string) ([]byte, error) {
	root, err := os.OpenRoot(filepath.VolumeName(path) + string(filepath.Separator))
	for _, name := range strings.Split(filepath.Dir(path[len(filepath.VolumeName(path)):]), string(filepath.Separator)) {
		if err == nil && name != "" {
			defer func(above *os.Root) { _ = above.Close() }(root)
			root, err = root.OpenRoot(name) // which follows no link out of the folder above
		}
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	file, err := root.Open(filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	opened, _ := file.Stat()
	if there, err := root.Lstat(filepath.Base(path)); err != nil || !os.SameFile(opened, there) || files.RealPath(path) != path {
		return nil, fmt.Errorf("%s has changed meanwhile", path)
	}
	return files.ReadAtMost(file, MaxPictures, files.ErrTooLarge)
}
