package acp

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/control"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
)

// ToolsCommand is the hidden command that an agent starts as our MCP server. It only joins its streams to the turn's.
const ToolsCommand = "agent-tools"

// These variables give a preset's settings the turn's own address and key for that command.
const toolsAddrVar, toolsKeyVar = "BRIDGE_TOOLS_AT", "BRIDGE_TOOLS_PASS"

// process is the agent for one turn.
type process struct {
	tree    *proc.Tree
	input   io.WriteCloser
	output  io.Reader
	stderr  toolkit.Tail
	server  toolkit.Object // how it starts our MCP server
	key     string         // which opens that
	release []func()
}

func (p *process) stop() {
	for _, release := range slices.Backward(p.release) {
		release()
	}
	p.release = nil
}

func (s *session) start(kit *toolkit.Turn) (_ *process, err error) {
	p := &process{}
	defer func() {
		if err != nil {
			p.stop()
		}
	}()
	tools, err := p.serveTools(kit)
	if err != nil {
		return nil, err
	}
	args, env, home, err := s.setUp()
	if err != nil {
		return nil, err
	}
	if s.prepare != nil {
		env = append(env, toolsAddrVar+"="+tools, toolsKeyVar+"="+p.key)
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdin.Close() }()
	output, stdout := io.Pipe()
	p.input, p.output = input, output
	p.release = append(p.release, func() { _, _ = input.Close(), output.Close() })
	program := sandbox.Program{
		Args: args, Dir: s.spec.Dir, Env: env, Stdin: stdin, Stdout: stdout, Stderr: &p.stderr, Notes: agent.LitterNotes(s.spec.Home), Registry: s.spec.Registry,
		Allow: func(ctx context.Context, host string) bool {
			// A preset's commands run in a box of their own, so anything else is the agent's idea.
			return host == tools || slices.Contains(s.hosts(), host) || s.prepare == nil && kit.Reach(ctx, s.engine.Name(), host)
		},
	}
	if err := s.launch(kit, p, program, home); err != nil {
		return nil, err
	}
	p.release = append(p.release, func() { _, _ = input.Close(), output.Close(); p.tree.Stop(time.Second) })
	go func() {
		<-p.tree.Done()
		_ = stdout.Close()
	}()
	return p, nil
}

func (s *session) launch(kit *toolkit.Turn, p *process, program sandbox.Program, home string) error {
	commands, err := kit.Box(s.careful)
	if err != nil {
		return err
	} else if commands == nil || s.Unconfined {
		cmd, err := proc.Command(program.Args, program.Dir, program.Env)
		if err == nil {
			cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = program.Stdin, program.Stdout, program.Stderr, time.Second
			p.tree, err = proc.Start(cmd, program.Registry)
		}
		return err
	}
	box := *commands
	box.Read, box.Write = append(slices.Clone(box.Read), toolkit.Installation(s.program), filepath.Dir(s.program)), append(slices.Clone(box.Write), home)
	box.Unset = slices.DeleteFunc(slices.Clone(box.Unset), func(name string) bool { return slices.Contains(s.Variables, name) })
	box.Hide = slices.Clone(box.Hide)
	for _, name := range agent.Configuration { // an agent starts the programs that it finds there
		if path := filepath.Join(files.RealPath(s.spec.Dir), name); name != ".git" && files.Exists(path) {
			box.Hide = append(box.Hide, path)
		}
	}
	program.Args = append([]string{"/usr/bin/env", "NO_PROXY=", "no_proxy="}, program.Args...) // its model may be on this computer
	running, err := box.Start(program)
	if err == nil {
		p.tree, p.release = running.Tree, append(p.release, running.Close)
	}
	return err
}

// homeKey tells an agent's homes apart. There is one for each folder, so that it finds no other project's sessions. A session
// keeps the one that it began in, also after its folder has moved.
func (s *session) homeKey() string {
	key, _ := splitID(s.ID())
	return cmp.Or(key, fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.spec.Project()+s.spec.Profile.Name))))
}

func (s *session) home() string {
	return filepath.Join(files.RealPath(s.engine.folder("homes")), s.engine.Name()+"-"+s.homeKey())
}

// splitID takes a session's id apart: the key of its home, a dot, and the agent's own id, which may be unique only in that home.
func splitID(id string) (homeKey, own string) {
	homeKey, own, _ = strings.Cut(id, ".")
	if len(homeKey) != 16 || strings.Trim(homeKey, "0123456789abcdef") != "" {
		return "", id
	}
	return homeKey, own
}

// setUp gives the agent its home.
func (s *session) setUp() (args, env []string, home string, err error) {
	args, env = append([]string{s.program}, s.Command[1:]...), s.spec.Environment()
	if s.Unconfined && s.prepare == nil {
		return args, env, "", nil
	}
	owners := cmp.Or(proc.Getenv(env, "HOME"), proc.Getenv(env, "USERPROFILE"))
	home = s.home()
	if err := errors.Join(os.MkdirAll(home, 0o700), os.Chtimes(home, time.Time{}, time.Now())); err != nil { // retention goes by that
		return nil, nil, "", err
	}
	root, err := os.OpenRoot(home) // the agent may have left links there
	if err != nil {
		return nil, nil, "", err
	}
	defer func() { _ = root.Close() }()
	write := func(name string, data []byte) error {
		draft := name + rand.Text() // another turn may be starting in this home, and must never find the file missing
		return errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(draft, data, 0o600), root.Rename(draft, name))
	}
	if _, id := splitID(s.ID()); id != "" && s.rebind != nil {
		_ = s.rebind(root, id, files.RealPath(s.spec.Dir)) // or else the conversation starts afresh, and says so
	}
	for _, name := range s.copies() {
		name = filepath.FromSlash(name)
		if data, missing := os.ReadFile(filepath.Join(owners, name)); missing == nil {
			err = errors.Join(err, write(name, data))
		}
	}
	if env = append(env, "HOME="+home, "USERPROFILE="+home); s.prepare != nil {
		confined := s.spec
		if s.Unconfined {
			confined.Sandbox = nil
		}
		more, vars, again := s.prepare(home, owners, confined, write)
		args, env, err = append(args, more...), append(env, vars...), errors.Join(err, again)
	}
	return args, env, home, err
}

// copies names the files that it gets from the owner's home folder.
func (s *session) copies() (names []string) {
	for _, name := range s.Files {
		names = append(names, path.Clean(strings.TrimPrefix(filepath.ToSlash(name), "~/")))
	}
	return names
}

func (s *session) hosts() []string {
	hosts := slices.Clone(s.Hosts)
	for _, name := range s.addresses {
		if address, err := url.Parse(proc.Getenv(s.spec.Env, name)); err == nil && address.Host != "" {
			hosts = append(hosts, strings.ToLower(address.Host))
		}
	}
	return hosts
}

// serveTools serves the turn's tools over MCP, to whoever has the key, and returns the address.
func (p *process) serveTools(kit *toolkit.Turn) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	self, again := os.Executable()
	if err != nil || again != nil {
		return "", errors.Join(err, again)
	}
	p.release = append(p.release, func() { _ = listener.Close() })
	addr, key := listener.Addr().String(), rand.Text()
	p.key = key
	p.server = toolkit.Object{"name": toolkit.ServerName, "command": self, "args": []string{ToolsCommand, addr},
		"env": []toolkit.Object{{"name": control.PipeKeyVar, "value": key}}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(kit, conn, key)
		}
	}()
	return addr, nil
}

func serve(kit *toolkit.Turn, conn net.Conn, key string) {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(kit, func() { _ = conn.Close() })()
	lines := bufio.NewScanner(conn)
	if lines.Buffer(nil, 16<<20); !lines.Scan() || lines.Text() != key {
		return
	}
	var writing sync.Mutex
	for lines.Scan() {
		if message := gjson.Parse(lines.Text()); message.Get("id").Exists() {
			go func() {
				answer := toolkit.Serve(message, toolkit.Tools(kit.Spec), func(name string, args gjson.Result) ([]toolkit.Block, error) {
					blocks, err := kit.Use(name, args)
					if err == nil && json.Valid([]byte(blocks[0].Text)) { // Gemini CLI fails on JSON that is no object
						blocks[0].Text = "Result: " + blocks[0].Text
					}
					return blocks, err
				})
				writing.Lock()
				defer writing.Unlock()
				_ = json.NewEncoder(conn).Encode(answer) // the agent may have gone
			}()
		}
	}
}
