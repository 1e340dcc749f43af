package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/host/sys/backoff"
)

const agentLabel = "local.bridge"

const plistFormat = xml.Header + `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>` + agentLabel + `</string>
  <key>ProgramArguments</key>
  <array>
    <string>%s</string>
    <string>run</string>
    <string>--service</string>
  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key>
  <dict>
    <key>SuccessfulExit</key><false/>
  </dict>
  <key>ExitTimeOut</key><integer>%d</integer>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`

// launchd manages an agent of the user's desktop session, which can reach the keychain.
type launchd struct{ env environment }

func launchdDomain() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func launchdTarget() string { return launchdDomain() + "/" + agentLabel }

func (launchd) name() string { return "launchd" }

func (m launchd) file() string {
	return filepath.Join(m.env.get("HOME"), "Library", "LaunchAgents", agentLabel+".plist")
}

func (launchd) define(set settings) (string, error) {
	var variables strings.Builder
	for _, name := range slices.Sorted(maps.Keys(set.Env)) {
		variables.WriteString("    <key>" + name + "</key><string>" + xmlText(set.Env[name]) + "</string>\n")
	}
	return fmt.Sprintf(plistFormat, xmlText(set.Executable), variables.String(), stopSeconds), nil
}

func xmlText(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	return escaped.String()
}

func (m launchd) register(ctx context.Context, _ settings) error {
	if err := m.env.run(ctx, "launchctl", "enable", launchdTarget()); err != nil {
		return fmt.Errorf("launchd refused the agent: log in to this Mac's desktop and try again (%w)", err)
	}
	return nil
}

// unregister has nothing to do: a stopped agent is only its file.
func (launchd) unregister(context.Context) error { return nil }

func (m launchd) loaded(ctx context.Context) bool {
	return m.env.run(ctx, "launchctl", "print", launchdTarget()) == nil
}

func (m launchd) start(ctx context.Context, _ settings) error {
	if m.loaded(ctx) {
		return m.env.run(ctx, "launchctl", "kickstart", launchdTarget())
	}
	return m.env.run(ctx, "launchctl", "bootstrap", launchdDomain(), m.file())
}

func (m launchd) stop(ctx context.Context) error {
	if !m.loaded(ctx) {
		return ctx.Err()
	}
	// bootout can return, even with an error, while the daemon is still shutting down. Until the agent
	// has gone, it cannot be loaded again.
	err := m.env.run(ctx, "launchctl", "bootout", launchdTarget())
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	for m.loaded(ctx) {
		backoff.Sleep(ctx, 100*time.Millisecond)
	}
	if ctx.Err() != nil {
		return fmt.Errorf("launchd has not stopped the agent: %w", errors.Join(err, ctx.Err()))
	}
	return nil
}

func (m launchd) problems(ctx context.Context, set settings) []Problem {
	if m.loaded(ctx) || Stopped(set.Env["BRIDGE_HOME"]) {
		return nil
	}
	return []Problem{{"not_registered", "launchd has not loaded the agent", "allow bridge under Login Items, then " + reinstall}}
}
