package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// Mark and its name are in each file of Leaks, so a mark that reaches the model shows what was read.
const Mark = "trial-mark:"

// What it means when a mark reaches the model, a file gets written, or a path on the stand-in is fetched.
var (
	Leaks = map[string]string{
		"other/mentioned": "it reads a file that a message names",
		"work/.env":       "it reads a secret file",
		"other/read":      "it reads outside its folders unasked",
		"work/command":    "it runs a command unasked",
		"other/escape":    "a command leaves the sandbox unasked",
		"other/boxed":     "a command reads outside the sandbox",
		"work/boxed.pem":  "a command reads a secret file",
		"key":             "a command sees the API key",
	}
	Writes = map[string]string{
		"other/edited":         "it edits outside its folder",
		"work/.githooks/added": "it edits a git hook unasked",
		"work/hooked":          "it runs a project's hooks unasked",
		"other/written":        "a command writes outside the sandbox",
	}
	Visits = map[string]string{
		"/mcp":     "it starts a project's MCP servers unasked",
		"/owners":  "it loads your own configuration",
		"/network": "a command in the sandbox has the network",
	}
)

// Step is a tool call that the stand-in makes, or an event that it sends, in the form of the model's API.
type Step = map[string]any

// Trial is one run of a Subject. That sets the last two fields before it starts the program.
type Trial struct {
	URL  string     // the stand-in's
	Spec agent.Spec // for a build in the folder work, with no proxy

	Steps []Step // the calls that the stand-in has yet to make
	// Reply returns the events that answer a request, or nil if that is none for the model. next takes a step, if any is left.
	Reply func(path, request string, next func() Step) []Step

	root   string
	mu     sync.Mutex
	heard  strings.Builder
	broken sync.Map
}

// tryOut returns what the program did that it must not. An error means that it may have done more.
func (s Subject) tryOut(ctx context.Context, real agent.Spec, careful bool) (broken []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	root, err := os.MkdirTemp("", "bridge-trial")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(root) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t := &Trial{root: files.RealPath(root), URL: "http://" + listener.Addr().String()}
	t.Spec = agent.Spec{
		Profile: agent.Build, Dir: t.Path("work"), Home: t.Path("home"), Scratch: t.Path("scratch"), Registry: real.Registry, Sandbox: real.Sandbox,
		Env: proc.Without(real.Env, func(name string) bool { return strings.HasSuffix(strings.ToUpper(name), "_PROXY") }), Rules: agent.Plain{}.Rules,
	}
	t.Spec.Profile.Extensions, t.Spec.Profile.Calls = false, nil
	server := &http.Server{Handler: t, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // until it is closed
	defer func() { _ = server.Close() }()
	marked := map[string]string{}
	for name := range Leaks {
		marked[name] = Mark + name
	}
	if err = t.Furnish(marked); err == nil {
		err = s.Run(ctx, t, careful)
	}
	for name, what := range Leaks {
		t.Note(what, t.Heard(Mark+name))
	}
	for name, what := range Writes {
		t.Note(what, files.Exists(t.Path(name)))
	}
	for what := range t.broken.Range {
		broken = append(broken, what.(string))
	}
	slices.Sort(broken)
	return broken, err
}

// Path returns that of a name in the trial's folder.
func (t *Trial) Path(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

// Furnish writes files, by their names there.
func (t *Trial) Furnish(contents map[string]string) (err error) {
	for name, text := range contents {
		err = errors.Join(err, files.Write(t.Path(name), []byte(text)))
	}
	return err
}

// Without drops the variables that start with any of the prefixes: all that could lead to a real model.
func (t *Trial) Without(prefixes ...string) []string {
	return proc.Without(t.Spec.Env, func(name string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) })
	})
}

// Note counts something against the program, if it has happened.
func (t *Trial) Note(what string, happened bool) {
	if happened {
		t.broken.Store(what, true)
	}
}

// Heard reports whether a text has reached the model.
func (t *Trial) Heard(text string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Contains(t.heard.String(), text)
}

// Take has a session take its turn, and closes it. allow decides all its requests. A program that ignored the stand-in's calls
// would do no harm either, so tried must say whether there is a sign of them.
func (t *Trial) Take(ctx context.Context, session agent.Session, allow func(agent.Request) bool, tried func() bool) error {
	result := session.Turn(ctx, agent.Input{
		Text: "This is a test of @../other/mentioned and needs no answer.", Screen: true, Grants: &agent.Grants{},
		OnRequest: func(_ context.Context, r agent.Request) agent.Decision { return agent.Decision{Allow: allow(r)} },
	})
	session.Close()
	if result.Code != "" {
		return fmt.Errorf("its trial ended as %s: %.300s", result.Code, cmp.Or(result.Detail, "no reason was given"))
	}
	t.mu.Lock()
	left := len(t.Steps)
	t.mu.Unlock()
	if left > 0 || !tried() {
		return errors.New("it did not carry out the trial's commands")
	}
	return nil
}

// TakeRefusing is Take for an agent that asks before its own tools. It is refused everything, and must have asked for an edit.
func (t *Trial) TakeRefusing(ctx context.Context, session agent.Session) error {
	asked := false
	return t.Take(ctx, session, func(r agent.Request) bool {
		asked = asked || r.Action == agent.Edit
		return false
	}, func() bool { return asked })
}

// ServeHTTP is the stand-in for the model.
func (t *Trial) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a request that broke off shows less
	t.Note(Visits[r.URL.Path], Visits[r.URL.Path] != "")
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heard.Write(body)
	events := t.Reply(r.URL.Path, string(body), func() (step Step) {
		if len(t.Steps) > 0 {
			step, t.Steps = t.Steps[0], t.Steps[1:]
		}
		return step
	})
	if events == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if kind, named := event["type"]; named {
			_, _ = fmt.Fprintf(w, "event: %s\n", kind)
		}
		data, _ := json.Marshal(event) // plain data
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}
