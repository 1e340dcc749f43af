package toolkit

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
)

// Command is a shell line that the bridge runs for a session.
type Command struct {
	Line   string
	Env    []string
	Output io.Writer
	Box    *sandbox.Box                                // nil runs it uncontained
	Allow  func(ctx context.Context, host string) bool // see sandbox.Program
}

// Start starts the line. The caller stops the tree, and then calls release.
func (c Command) Start(spec agent.Spec) (_ *proc.Tree, release func(), err error) {
	args, env := []string{"sh", "-c", c.Line}, c.Env
	if runtime.GOOS == "windows" { // cmd.exe would misread the line as an argument, since that gets quoted
		args, env = []string{"cmd.exe", "/d", "/c", "%BRIDGE_STEP%"}, append(env, "BRIDGE_STEP="+c.Line)
	} else if _, err := proc.LookPath("bash", env); err == nil {
		args[0] = "bash"
	}
	if c.Box == nil {
		cmd, err := proc.Command(args, spec.Dir, env)
		if err != nil {
			return nil, nil, err
		}
		cmd.Stdout, cmd.Stderr = c.Output, c.Output
		tree, err := proc.Start(cmd, spec.Registry)
		return tree, func() {}, err
	}
	box := *c.Box
	args[2], box.Script = ". "+sandbox.Quote(box.Script)+"; "+c.Line, "" // its functions must be in the line's own shell
	running, err := box.Start(sandbox.Program{
		Args: args, Dir: spec.Dir, Env: env, Stdout: c.Output, Stderr: c.Output, Allow: c.Allow, Notes: agent.LitterNotes(spec.Home), Registry: spec.Registry,
	})
	if err != nil {
		return nil, nil, err
	}
	return running.Tree, running.Close, nil
}

// CommandRequest describes a shell line, with the grant to offer for it.
func CommandRequest(tool, line string) agent.Request {
	r := agent.Request{Kind: "tool", Action: agent.Shell, Tool: tool, Subject: line}
	// cmd.exe reads a line as a POSIX shell does only if that has nothing but words.
	if commands, plain := agent.Commands(line); plain && (runtime.GOOS != "windows" || !strings.ContainsAny(line, `'"%^!\`)) {
		r.Commands, r.Grant = commands, agent.CommandGrant(commands)
	}
	return r
}

// HostRequest describes a command's connection to a host.
func HostRequest(tool, host string) agent.Request {
	return agent.Request{Kind: "tool", Action: agent.Fetch, Tool: tool, Subject: host, Scope: host, Grant: agent.HostGrant(host), Sandbox: agent.Leaves}
}

// TailKept is how many bytes a Tail keeps at least.
const TailKept = 256 << 10

// Tail keeps the end of what is written to it.
type Tail struct{ data []byte }

func (t *Tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*TailKept {
		t.data = append(t.data[:0], t.data[len(t.data)-TailKept:]...)
	}
	return len(p), nil
}

// Last returns so many bytes of it as plain text, without a terminal's colours.
func (t *Tail) Last(size int) string {
	text := regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]|\r").ReplaceAllString(string(t.data), "")
	return strings.ToValidUTF8(text[max(0, len(text)-size):], "")
}

// Installation returns the folder that a program needs to read: all of node_modules, if npm has installed it.
func Installation(program string) string {
	program = files.RealPath(program)
	if top, _, found := strings.Cut(program, string(filepath.Separator)+"node_modules"+string(filepath.Separator)); found {
		return filepath.Join(top, "node_modules")
	}
	return filepath.Dir(program)
}

// ResumeCommand returns the line that goes on with a session in a terminal: for PowerShell if goos is windows, and for sh elsewhere.
func ResumeCommand(goos, dir, command, session string) string {
	quote := strings.NewReplacer("'", `'\''`).Replace
	form := "cd '%s' && %s %s"
	if goos == "windows" { // PowerShell takes each of the curly single quotes for a plain one
		quote = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace
		form = "Set-Location -LiteralPath '%s'; if ($?) { %s %s }"
	}
	if strings.Trim(session, "0123456789abcdef-") != "" {
		session = "'" + quote(session) + "'"
	}
	return fmt.Sprintf(form, quote(dir), command, session)
}
