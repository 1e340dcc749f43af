// Package voice turns speech into text and text into voice notes, through a local command or an
// OpenAI-compatible endpoint. Every tool is optional: each failure has a stable code.
package voice

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bridge/host/sys/backoff"
	"bridge/host/sys/clip"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

// The codes that this package's errors carry, for fault.Code.
const (
	NotConfigured = "not_configured"
	BadConfig     = "bad_config"
	MissingTool   = "missing_tool"
	MissingModel  = "missing_model"
	BadAudio      = "bad_audio"
	NoSpeech      = "no_speech" // nothing was heard, or there is nothing to say
	TooLong       = "too_long"
	Unreachable   = "unreachable"
	Refused       = "refused"
	RateLimit     = "rate_limit"
	Timeout       = "timeout"
	Stopped       = "stopped"
	Failed        = fault.Failed
)

// Engine is one way to transcribe or to speak. Exactly one of Command, Preset and URL is set.
type Engine struct {
	Command  []string `json:"command,omitempty" doc:"A program and its arguments, with {input} or {output}, {model}, {language} and {voice}."`
	Preset   string   `json:"preset,omitempty" doc:"A built-in command: whisper.cpp, which needs model."`
	URL      string   `json:"url,omitempty" doc:"The base of an OpenAI-compatible API, such as http://localhost:8880/v1."`
	Model    string   `json:"model,omitempty" doc:"A model file or name."`
	Language string   `json:"language,omitempty" doc:"The language spoken, such as en; detected by default."`
	Voice    string   `json:"voice,omitempty" doc:"The voice to speak in."`
	FFmpeg   string   `json:"ffmpeg,omitempty" doc:"The ffmpeg program; found on PATH by default."`

	APIKey      string        `json:"-"` // sent to URL only
	Env         []string      `json:"-"` // for the programs; nil for ours
	Timeout     time.Duration `json:"-"` // for a whole call; 10 minutes if zero
	MaxDuration time.Duration `json:"-"` // of audio, heard or spoken; 1 hour if zero
}

// job is one call, with its scratch folder.
type job struct {
	Engine
	dir string
}

func (j job) file(name string) string { return filepath.Join(j.dir, name) }

// work runs do within the engine's limits, in a scratch folder.
func work[T any](ctx context.Context, e Engine, do func(context.Context, job) (T, error)) (none T, err error) {
	switch set := min(len(e.Command), 1) + min(len(e.Preset), 1) + min(len(e.URL), 1); {
	case set == 0:
		return none, fault.New(NotConfigured, "no engine is set up: give a command, a preset or a url")
	case set > 1:
		return none, fault.New(BadConfig, "give only one of command, preset and url")
	}
	e.Timeout, e.MaxDuration = cmp.Or(e.Timeout, 10*time.Minute), cmp.Or(e.MaxDuration, time.Hour)
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	defer backoff.AfterFunc(e.Timeout, cancel).Stop()
	dir, err := os.MkdirTemp("", "bridge-voice-")
	if err != nil {
		return none, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	result, err := do(limited, job{e, dir})
	switch {
	case err == nil:
		return result, nil
	case limited.Err() != nil:
		return none, cmp.Or(ctx.Err(), fault.New(Timeout, "the engine took longer than %v", e.Timeout))
	}
	return none, err
}

// run returns a program's output, or an error with the given code if it exits non-zero.
func (j job) run(ctx context.Context, code, stdin string, args ...string) (string, error) {
	if _, err := proc.LookPath(args[0], j.Env); err != nil {
		return "", fault.New(MissingTool, "install %s, or give its full path: %v", args[0], err)
	}
	res, err := proc.Run(ctx, proc.Spec{Args: args, Env: j.Env, Stdin: stdin, MaxOutput: maxAnswer + 1})
	if err == nil && res.Code != 0 {
		err = fault.New(code, "%s exited with %d: %s", filepath.Base(args[0]), res.Code, ending(res.Stderr))
	}
	return res.Stdout, err
}

// fill replaces the placeholders in the command, of which the one for the file must be there.
func (j job) fill(placeholder, file string) ([]string, error) {
	line := strings.Join(j.Command, " ")
	if !strings.Contains(line, placeholder) {
		return nil, fault.New(BadConfig, "the command needs %s where the WAV file goes", placeholder)
	}
	if strings.Contains(line, "{text}") {
		return nil, fault.New(BadConfig, "there is no {text}: the command gets the text on its standard input")
	}
	values := strings.NewReplacer(placeholder, file, "{model}", j.Model, "{language}", cmp.Or(j.Language, "auto"), "{voice}", j.Voice)
	args := make([]string, len(j.Command))
	for i, arg := range j.Command {
		args[i] = values.Replace(arg)
	}
	return args, nil
}

// ending keeps the end of a long complaint, which is where the cause tends to be.
func ending(text string) string { return clip.End(strings.Join(strings.Fields(text), " "), 300) }
