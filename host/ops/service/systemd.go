package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const unitName = "bridge.service"

const unitFormat = `[Unit]
Description=bridge: coding agents from Telegram
StartLimitIntervalSec=0

[Service]
ExecStart=%s run --service
%sRestart=on-failure
RestartSec=5
TimeoutStopSec=%d
# Builds outlive the daemon, and the daemon outlives a build that runs out of memory.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`

// systemd manages a user unit.
type systemd struct{ env environment }

func (systemd) name() string { return "systemd" }

func (m systemd) file() string {
	config := cmp.Or(m.env.get("XDG_CONFIG_HOME"), filepath.Join(m.env.get("HOME"), ".config"))
	return filepath.Join(config, "systemd", "user", unitName)
}

func (systemd) define(set settings) (string, error) {
	command := unitQuote(strings.ReplaceAll(set.Executable, "$", "$$"))
	// systemd refuses or alters these in a program's path, but can pass them in an argument.
	if strings.ContainsAny(set.Executable, `"'\$*?[`) {
		command = `/bin/sh -c 'exec "$$0" "$$@"' ` + command
	}
	var variables strings.Builder
	for _, name := range slices.Sorted(maps.Keys(set.Env)) {
		variables.WriteString("Environment=" + unitQuote(name+"="+set.Env[name]) + "\n")
	}
	return fmt.Sprintf(unitFormat, command, variables.String(), stopSeconds), nil
}

func unitQuote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`).Replace(text) + `"`
}

func (m systemd) systemctl(ctx context.Context, args ...string) error {
	return m.env.run(ctx, append([]string{"systemctl", "--user"}, args...)...)
}

func (m systemd) register(ctx context.Context, _ settings) error {
	if err := m.systemctl(ctx, "daemon-reload"); err != nil {
		return fmt.Errorf("systemd's user manager is out of reach: log in as this user directly, "+
			"or have another supervisor start `bridge run` (%w)", err)
	}
	return m.systemctl(ctx, "enable", unitName)
}

func (m systemd) unregister(ctx context.Context) error {
	if err := m.systemctl(ctx, "disable", unitName); err != nil {
		return err
	}
	if err := os.Remove(m.file()); err != nil {
		return err
	}
	return m.systemctl(ctx, "daemon-reload")
}

func (m systemd) start(ctx context.Context, _ settings) error {
	return m.systemctl(ctx, "start", unitName)
}

func (m systemd) stop(ctx context.Context) error { return m.systemctl(ctx, "stop", unitName) }

func (m systemd) problems(ctx context.Context, _ settings) (found []Problem) {
	if err := m.systemctl(ctx, "is-enabled", unitName); err != nil {
		found = append(found, Problem{"not_registered", err.Error(), reinstall})
	}
	linger, _ := m.env.output(ctx, "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger", "--value")
	if linger == "no" {
		found = append(found, Problem{"no_linger", "the service runs only while you are logged in", "run `loginctl enable-linger`"})
	}
	return found
}
