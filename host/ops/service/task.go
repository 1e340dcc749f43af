package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"bridge/host/sys/atomicfile"
)

// taskFormat repeats every minute because RestartOnFailure covers only a failure to start. While the daemon
// runs, IgnoreNew drops those starts.
const taskFormat = `<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>bridge: coding agents from Telegram</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <Enabled>true</Enabled>
      <UserId>%[1]s</UserId>
    </LogonTrigger>
    <TimeTrigger>
      <Repetition>
        <Interval>PT1M</Interval>
        <StopAtDurationEnd>false</StopAtDurationEnd>
      </Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
      <Enabled>true</Enabled>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <UserId>%[1]s</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <IdleSettings>
      <StopOnIdleEnd>false</StopOnIdleEnd>
    </IdleSettings>
    <Enabled>true</Enabled>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>4</Priority>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>"%[2]s"</Command>
      <Arguments>run --service</Arguments>
    </Exec>
  </Actions>
</Task>
`

// task manages a Windows scheduled task, which runs a windowless copy of the program.
type task struct {
	env  environment
	dir  stateDir
	user string // DOMAIN\name
	id   string // all users' tasks share one name space
}

func newTask(env environment, dir stateDir) (task, error) {
	name := env.get("USERNAME")
	if name == "" {
		return task{}, errors.New("USERNAME is not set, so the task cannot name its user")
	}
	domain := env.get("USERDOMAIN")
	// An SSH session reports the workgroup, which is no account's domain.
	if domain == "" || domain == "WORKGROUP" {
		domain = env.get("COMPUTERNAME")
	}
	return task{env: env, dir: dir, user: strings.TrimPrefix(domain+`\`+name, `\`), id: "bridge-" + name}, nil
}

func (task) name() string { return "schtasks" }

func (m task) file() string { return m.dir.path("task.xml") }

func (m task) define(settings) (string, error) {
	command := m.dir.path(windowlessName)
	// The scheduler expands %NAME% in a command, and has no escape for it.
	parts := strings.Split(command, "%")
	for i := 1; i < len(parts)-1; i++ {
		if parts[i] != "" && m.env.get(parts[i]) != "" {
			return "", fmt.Errorf("the Task Scheduler would expand %%%s%% in %s: choose another BRIDGE_HOME", parts[i], command)
		}
	}
	return fmt.Sprintf(taskFormat, xmlText(m.user), xmlText(command)), nil
}

func (m task) register(ctx context.Context, set settings) error {
	if err := copyPrograms(set.Executable, m.dir); err != nil {
		return err
	}
	text, err := os.ReadFile(m.file())
	if err != nil {
		return err
	}
	// schtasks wants UTF-16. The printed definition declares no encoding, so it is valid however it is saved.
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(`<?xml version="1.0" encoding="UTF-16"?>` + "\n" + string(text))
	if err != nil {
		return err
	}
	if err := atomicfile.WriteAll(m.file(), []byte(wide)); err != nil {
		return err
	}
	return m.env.run(ctx, "schtasks", "/create", "/tn", m.id, "/xml", m.file(), "/f")
}

func (m task) query(ctx context.Context) error {
	return m.env.run(ctx, "schtasks", "/query", "/tn", m.id)
}

func (m task) unregister(ctx context.Context) error {
	if m.query(ctx) != nil { // already deleted by hand
		return ctx.Err()
	}
	return m.env.run(ctx, "schtasks", "/delete", "/tn", m.id, "/f")
}

func (m task) start(ctx context.Context, set settings) error {
	if copiesOutdated(set.Executable, m.dir) {
		if err := copyPrograms(set.Executable, m.dir); err != nil {
			return err
		}
	}
	return m.env.run(ctx, "schtasks", "/run", "/tn", m.id)
}

// stop leaves the task alone, because "schtasks /end" kills without warning and may take builds along.
// Run honours the stop mark instead.
func (task) stop(context.Context) error { return nil }

func (m task) problems(ctx context.Context, set settings) (found []Problem) {
	if err := m.query(ctx); err != nil {
		found = append(found, Problem{"not_registered", err.Error(), reinstall})
	}
	if copiesOutdated(set.Executable, m.dir) {
		found = append(found, Problem{"outdated", "the service runs a copy of an earlier " + set.Executable, reinstall})
	}
	return found
}
