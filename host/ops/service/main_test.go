package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bridge/host/sys/atomicfile"
	"bridge/tests/must"
)

// TestMain lets copies of the test binary play the managers' programs and the daemon.
func TestMain(m *testing.M) {
	switch name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"); name {
	case "systemctl", "loginctl", "launchctl", "schtasks":
		os.Exit(playManager(name, os.Args[1:]))
	case "bridge", "bridge-service":
		os.Exit(Run(playDaemon))
	}
	goleak.VerifyTestMain(m)
}

func note(root, line string) {
	file := must.Get(os.OpenFile(filepath.Join(root, "calls"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	must.Get(fmt.Fprintln(file, line))
	must.Do(file.Close())
}

// playManager notes the calls that change something, and remembers whether it knows the service.
func playManager(name string, args []string) int {
	root := os.Getenv("TEST_ROOT")
	known := filepath.Join(root, "known")
	if os.Getenv("TEST_REFUSE") != "" {
		fmt.Fprintln(os.Stderr, "no bus")
		return 1
	}
	verb := args[0]
	if verb == "--user" {
		verb = args[1]
	}
	switch name + " " + verb {
	case "loginctl show-user":
		fmt.Println(os.Getenv("TEST_LINGER"))
		return 0
	case "systemctl is-enabled", "launchctl print", "schtasks /query":
		if _, err := os.Stat(known); err != nil {
			return 1
		}
		return 0
	case "systemctl enable", "launchctl bootstrap", "schtasks /create":
		must.Do(os.WriteFile(known, nil, 0o600))
	case "systemctl disable", "launchctl bootout", "schtasks /delete":
		must.Do(os.Remove(known))
	}
	note(root, strings.Join(args, " "))
	return 0
}

func playDaemon() (int, string) {
	fmt.Printf("%s\n%s\n", os.Getenv("BRIDGE_HOME"), os.Getenv("PATH"))
	switch how := os.Getenv("TEST_DAEMON"); how {
	case "panic":
		panic("a bug")
	case "stay":
		time.Sleep(2 * time.Minute)
		return 0, ""
	default:
		return must.Get(strconv.Atoi(how)), "as told"
	}
}

type rig struct {
	t    *testing.T
	root string
	opts Options
}

// newRig makes a scratch user whose PATH holds only stand-ins.
func newRig(t *testing.T, system string) *rig {
	r := &rig{t: t, root: t.TempDir()}
	bin := filepath.Join(r.root, "my bin & 100% $more")
	must.Do(os.Mkdir(bin, 0o700))
	suffix := ""
	if runtime.GOOS == "windows" {
		suffix = ".exe"
	}
	program := filepath.Join(bin, "bridge"+suffix)
	must.Do(os.WriteFile(program, must.Get(os.ReadFile(must.Get(os.Executable()))), 0o700))
	for _, name := range []string{"systemctl", "loginctl", "launchctl", "schtasks"} {
		must.Do(os.Link(program, filepath.Join(bin, name+suffix)))
	}
	if system == "windows" && runtime.GOOS != "windows" {
		program += ".exe"
		must.Do(os.WriteFile(program, headerOnly(), 0o700))
	}
	r.opts = Options{
		OS:         system,
		Home:       filepath.Join(r.root, "José & co"),
		Executable: program,
		Env: r.env(
			"HOME="+r.root, "PATH=."+string(filepath.ListSeparator)+bin, "USERNAME=user", "USERDOMAIN=R&D",
			"TEST_ROOT="+r.root, "TELEGRAM_BOT_TOKEN=1:secret", "ANTHROPIC_API_KEY=secret",
		),
		StopDaemon: func(context.Context) error { note(r.root, "(stop daemon)"); return nil },
	}
	return r
}

// env adds what keeps an instrumented test binary quiet and quick to exit.
func (r *rig) env(entries ...string) []string {
	return append(entries, "GOCOVERDIR="+r.root, "GORACE=atexit_sleep_ms=0")
}

// headerOnly is the start of a Windows console program.
func headerOnly() []byte {
	image := make([]byte, 512)
	copy(image, "MZ")
	image[0x3c] = 0x80
	copy(image[0x80:], "PE\x00\x00")
	image[0x80+92] = 3
	return image
}

func (r *rig) service() *Service { return must.Get(New(r.opts)) }

// calls returns what has been called since the last time.
func (r *rig) calls() string {
	path := filepath.Join(r.root, "calls")
	data, _ := os.ReadFile(path)
	must.Do(atomicfile.Remove(path))
	return strings.NewReplacer("\n", "; ", r.service().manager.file(), "FILE", launchdDomain(), "gui/UID").
		Replace(strings.TrimSpace(string(data)))
}

func (r *rig) expectProblems(want string) {
	r.t.Helper()
	var codes []string
	for _, problem := range r.service().Status(r.t.Context()).Problems {
		codes = append(codes, problem.Code)
	}
	if got := strings.Join(codes, " "); got != want {
		r.t.Errorf("problems are %q, want %q", got, want)
	}
}
