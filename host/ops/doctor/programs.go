package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/claude"
	"bridge/host/agent/engines"
	"bridge/host/content/voice"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
)

func (e *exam) agent(ctx context.Context) []Finding {
	others := e.otherAgents(ctx, engines.New(e.Programs(), e.env, e.State).Others)
	subject, err := claude.Engine{Executable: e.Claude}.Subject(e.env)
	var version string
	if err == nil {
		version, err = subject.Version(ctx, e.env)
	}
	if fault.Code(err) == agent.CodeNotInstalled && others != nil {
		return others
	}
	if err != nil {
		problem := failure("agent", err.Error(), "run `claude --version` to see why, or reinstall Claude Code")
		if fault.Code(err) == agent.CodeNotInstalled {
			_, cause := proc.LookPath(e.Claude, e.env)
			problem = e.missing("agent", e.Claude, cause, "install Claude Code, or set BRIDGE_CLAUDE in .env to its full path")
		}
		return []Finding{problem, skipped("login", "needs the agent")}
	}
	installed := good("agent", "Claude Code %s", version)
	if subject.Compare(version) < 0 {
		installed = warning("agent", fmt.Sprintf("Claude Code %s is older than the tested %s", version, claude.Tested), "run `claude update`")
	}
	login := good("login", "Claude Code has a credential; only a run can show that it is still valid")
	if loggedIn, err := claude.LoggedIn(ctx, e.Claude, e.env); err != nil {
		login = failure("login", err.Error(), "run `claude auth status` to see why")
	} else if !loggedIn {
		login = failure("login", "Claude Code is not logged in", "run `claude` and type /login")
	}
	if err := claude.CheckSettings(e.env); err != nil {
		installed = failure("agent", err.Error(), "make that file readable and valid JSON, with deny and ask as lists of rules")
	}
	return slices.Concat([]Finding{installed, login}, e.switches(ctx, "Claude Code", subject, version), others)
}

// missing is the failure for a program that the daemon would not find.
func (e *exam) missing(check, name string, cause error, advice string) Finding {
	if e.service.Path == "" {
		return failure(check, cause.Error(), advice)
	}
	if path, err := proc.LookPath(name, nil); err == nil {
		return failure(check, name+" is at "+path+", which is not on the PATH that the service was installed with",
			"run `bridge service install` again from this shell")
	}
	return failure(check, cause.Error(), advice+", then run `bridge service install` again")
}

func (e *exam) programs(ctx context.Context) []Finding {
	var transcriber, speaker voice.Engine
	ytDlp := "yt-dlp"
	if loaded, err := e.loaded(); err == nil {
		loaded.Setting("transcriber", &transcriber)
		loaded.Setting("speaker", &speaker)
		loaded.Setting("media_yt_dlp", &ytDlp)
	}
	found := []Finding{
		e.git(ctx), e.sandbox(),
		e.optional("ffmpeg", cmp.Or(transcriber.FFmpeg, speaker.FFmpeg, "ffmpeg"), "voice notes"),
		e.engine("transcriber", transcriber), e.engine("speaker", speaker),
		e.optional("yt-dlp", ytDlp, "saving videos from links"), e.youtube(ctx, ytDlp),
	}
	if runtime.GOOS != "windows" {
		found = append(found, e.optional("tmux", "tmux", "keeping an agent in a terminal"))
	}
	return found
}

// engine looks for the program that a voice setting names.
func (e *exam) engine(setting string, engine voice.Engine) Finding {
	switch {
	case len(engine.Command) > 0:
		return e.optional(setting, engine.Command[0], "the setting "+setting)
	case engine.Preset != "":
		return e.optional(setting, "whisper-cli", "the setting "+setting)
	case engine.URL != "":
		return skipped(setting, "it is a server, which doctor does not call")
	}
	return skipped(setting, "not set")
}

func (e *exam) sandbox() Finding {
	if e.NoSandbox {
		return skipped("sandbox", "BRIDGE_SANDBOX is off, so commands ask")
	} else if err := sandbox.Probe(e.env); err != nil {
		at := strings.LastIndex(err.Error(), ": ") // the advice comes last
		return warning("sandbox", "commands ask, because "+err.Error()[:at], err.Error()[at+2:])
	}
	return good("sandbox", "commands run in it unasked")
}

func (e *exam) git(ctx context.Context) Finding {
	if _, err := proc.LookPath("git", e.env); err != nil {
		return e.missing("git", "git", err, "install git, which builds need")
	}
	result, err := proc.Run(ctx, proc.Spec{Args: []string{"git", "--version"}, Env: e.env, Timeout: 30 * time.Second})
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("`git --version` exited with %d: %s", result.Code, result.Stderr)
	}
	if err != nil {
		return failure("git", err.Error(), "reinstall git, which builds need")
	}
	return good("git", "%s", result.Stdout)
}

func (e *exam) optional(check, name, purpose string) Finding {
	path, err := proc.LookPath(name, e.env)
	if err == nil {
		return good(check, "%s", path)
	}
	found := e.missing(check, name, errors.New("not found, and optional"), "for "+purpose+", install "+name)
	found.State = Warn
	return found
}
