// Package service_test drives the built bridge as someone who operates it does: as a service, through doctor and
// logs, and on a disk that fills up or decays.
package service_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"bridge/host/sys/backoff"
	"bridge/host/sys/proc"
)

const (
	windows = runtime.GOOS == "windows"
	rootVar = "TEST_MANAGER" // the folder where the stand-in keeps its files
)

var managerName = map[bool]string{false: "systemctl", true: "schtasks"}[windows]

// TestMain lets copies of the test binary stand in for the service managers, so that no test meets a real one.
func TestMain(m *testing.M) {
	switch strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") {
	case "systemctl", "schtasks":
		if err := manager(os.Getenv(rootVar)).command(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	default:
		m.Run()
	}
}

// manager does what the documents of systemd and the Task Scheduler say of the bridge's definitions, only sooner.
type manager string

func (m manager) path(name string) string { return filepath.Join(string(m), name) }

func (m manager) supervisor() (id proc.ID) {
	data, _ := os.ReadFile(m.path("supervisor"))
	_ = json.Unmarshal(data, &id) // the zero ID is not alive
	return id
}

// rounds counts how often the service's command has ended.
func (m manager) rounds() int {
	data, _ := os.ReadFile(m.path("rounds"))
	return len(data)
}

func (m manager) command(args []string) error {
	if args[0] == "--user" {
		args = args[1:]
	}
	switch args[0] {
	case "enable", "/create":
		return os.WriteFile(m.path("enabled"), nil, 0o600)
	case "disable", "/delete":
		return os.Remove(m.path("enabled"))
	case "is-enabled", "/query":
		_, err := os.Stat(m.path("enabled"))
		return err
	case "stop":
		m.supervisor().Stop(time.Minute)
	case "start", "/run":
		if m.supervisor().Alive() {
			return nil
		}
		self, err := proc.LookPath(os.Args[0], nil)
		if err != nil {
			return err
		}
		id, err := proc.Detach(exec.Command(self, "supervise"))
		data, _ := json.Marshal(id)
		return errors.Join(err, os.WriteFile(m.path("supervisor"), data, 0o600))
	case "expand": // shows what the service's children get
		fmt.Print(os.ExpandEnv(args[1]))
	case "supervise":
		return m.supervise()
	}
	return nil
}

func (m manager) supervise() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	for m.command([]string{"is-enabled"}) == nil {
		cmd, err := definedCommand()
		if err != nil {
			return err
		}
		err = cmd.Run()
		if err := os.WriteFile(m.path("rounds"), make([]byte, m.rounds()+1), 0o600); err != nil {
			return err
		}
		// A unit restarts after a failure. A task fires again whatever happened.
		if err == nil && !windows || !backoff.Sleep(ctx, 300*time.Millisecond) {
			break
		}
	}
	return nil
}

// definedCommand is the service's command, with nothing of the installing shell's environment.
func definedCommand() (*exec.Cmd, error) {
	if windows {
		cmd := exec.Command(filepath.Join(os.Getenv("BRIDGE_HOME"), "state", "service", "bridge-service.exe"), "run", "--service")
		cmd.Env = []string{"USERPROFILE=" + os.Getenv("USERPROFILE")}
		return cmd, nil
	}
	unit, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), ".config", "systemd", "user", "bridge.service"))
	cmd := &exec.Cmd{Env: []string{"HOME=" + os.Getenv("HOME")}}
	for _, line := range regexp.MustCompile(`(?m)^(ExecStart|Environment)=(".*")(.*)$`).FindAllStringSubmatch(string(unit), -1) {
		value, quoteErr := strconv.Unquote(line[2])
		if err = errors.Join(err, quoteErr); line[1] == "Environment" {
			cmd.Env = append(cmd.Env, value)
		} else {
			cmd.Path, cmd.Args = value, append([]string{value}, strings.Fields(line[3])...)
		}
	}
	return cmd, err
}
