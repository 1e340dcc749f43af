//go:build unix

// Package firstrun_test meets the built bridge as a new user does, at a terminal.
package firstrun_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/text/encoding/unicode"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

func fresh(t *testing.T) *harness.World {
	t.Parallel()
	w := harness.New(t)
	w.Must(os.RemoveAll(w.Home))
	return w
}

type terminal struct {
	*harness.Process
	w      *harness.World
	keys   *os.File
	screen *harness.Output
}

func atTerminal(w *harness.World, args ...string) terminal {
	keys, device, err := pty.Open()
	w.Must(err)
	cmd := w.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = device, device, device
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	term := terminal{Process: w.Spawn(cmd), w: w, keys: keys, screen: &harness.Output{}}
	w.Must(device.Close())
	go func() { _, _ = keys.WriteTo(term.screen) }()
	w.T.Cleanup(func() { _ = keys.Close() })
	return term
}

// expect waits for the n-th time that the screen shows a pattern, and returns its last group.
func (term terminal) expect(pattern string, n int) (group string) {
	term.w.T.Helper()
	defer func() {
		if term.w.T.Failed() {
			term.w.T.Log(term.screen.String())
		}
	}()
	term.w.Eventually(pattern, func() bool {
		matches := regexp.MustCompile(pattern).FindAllStringSubmatch(term.screen.String(), -1)
		if len(matches) >= n {
			group = matches[n-1][len(matches[n-1])-1]
		}
		return len(matches) >= n
	})
	return group
}

func (term terminal) press(keys string) {
	_, err := term.keys.WriteString(keys)
	term.w.Must(err)
}

func (term terminal) answer(question, text string) {
	term.w.T.Helper()
	term.expect(question, 1)
	term.press(text + "\r")
}

const link = `https://t\.me/bridge_test_bot\?start=(\w+)\s`

func TestFromNothingToAnAnswer(t *testing.T) {
	w := fresh(t).WithClaude()
	term := atTerminal(w, "run")
	term.expect("Token", 1)
	term.press("1234567:" + strings.Repeat("x", 35) + "\r")
	term.expect("does not know this token", 1)
	term.expect("Token", 2)
	term.press("Done! Congratulations on your new bot.\r\rUse this token to access the HTTP API:\r" + w.TG.Token +
		"\rKeep your token secure and store it safely.\r")
	code := term.expect(link, 1)
	if screen := term.screen.String(); len(code) < 26 || !strings.Contains(screen, "█") ||
		strings.Contains(screen, w.TG.Token) || strings.Contains(screen, "Congratulations") {
		t.Errorf("the screen should show a long code and its QR code, and nothing of the paste:\n%s", screen)
	}

	w.TG.Send("/start", faketg.From(faketg.Stranger))
	w.TG.Send("/start "+code[1:], faketg.From(faketg.Stranger))
	w.TG.Send("/start " + code)
	w.TG.Send("/start "+code, faketg.From(faketg.Stranger))
	w.Model.Script(fakemodel.Bash("echo 6 times 7"), fakemodel.Text("It is 42."))
	w.TG.Send("what is six times seven")
	w.TG.WaitMessage("You are connected")
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Allow")
	w.TG.WaitMessage("It is 42.")
	term.expect("The bot is live", 1)
	w.Contains(w.Read(".env"), "TELEGRAM_CHAT_ID=1001")
	if info, err := os.Stat(w.Path(".env")); err != nil || info.Mode().Perm() != 0o600 || len(w.TG.Chat(faketg.Stranger)) != 3 {
		t.Errorf(".env is not private, or the stranger was answered (%v)", err)
	}
	term.press("\x03")
	if result := term.Wait(); result.Code != 0 {
		t.Errorf("Ctrl-C gave exit %d", result.Code)
	}
}

func TestSetupAloneGreetsTheOwnerAndEnds(t *testing.T) {
	w := fresh(t)
	term := atTerminal(w, "setup")
	term.expect("Token", 1)
	term.press(w.TG.Token + "\r")
	w.TG.Send("/start " + term.expect(link, 1))
	term.answer("Enter for none", "")
	term.answer("Enter for .*notes", "")
	term.answer("Install the service", "n")
	if result := term.Wait(); result.Code != 0 {
		t.Fatalf("setup gave exit %d:\n%s", result.Code, term.screen.String())
	}
	w.TG.WaitMessage("You are connected")
	w.Contains(w.CLI("setup").Stdout, "Already set up")
	w.Start().Settle()
	if len(w.TG.Texts()) != 1 {
		t.Errorf("the bot said %q", w.TG.Texts())
	}
}

func TestTheFirstRunSuggestsFoldersAndOffersTheRestWhileTheBotAnswers(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a sandbox to install")
	}
	w := fresh(t).WithFakeAgent()
	in := func(name string) string { return filepath.Join(w.Model.Home, name) }
	for _, name := range []string{"code/shop/.git/HEAD", "code/org/api/.git/HEAD", "old/one/.git/HEAD", "vault/.obsidian/app.json", "my notes/a.md"} {
		w.WriteAt(in(name), "")
	}
	// These are all the programs that it finds.
	for name, script := range map[string]string{"sudo": `"$@"`, "apt-get": `echo "installing: $*"`, "systemctl": "echo no bus; exit 1"} {
		w.Must(os.Chmod(w.WriteAt(in("bin/"+name), "#!/bin/sh\n"+script), 0o700))
	}
	term := atTerminal(w.Setenv("PATH", in("bin")).Setenv("BRIDGE_SANDBOX", ""), "run")
	term.answer("Token", w.TG.Token)
	w.TG.Send("/start " + term.expect(link, 1))
	w.TG.WaitMessage("You are connected")
	term.answer("Enter for "+regexp.QuoteMeta(in("code")), "")
	term.answer("Enter for "+regexp.QuoteMeta(in("vault")), "~/nowhere")
	term.answer("no such folder", `~/my\ notes `)
	term.answer("apt-get install bubblewrap socat", "")
	term.expect("installing: install bubblewrap socat", 1)
	term.answer("Add them to", "y")
	term.expect("hooks installed", 1)
	w.Eventually("the projects to be listed", func() bool { return strings.Contains(w.TG.WaitAfter(w.TG.Send("/projects"), "").Text, "org/api") })
	w.Contains(w.Read(".env"), "BRIDGE_NOTES_DIR='"+in("my notes")+"'")

	term.answer("Install the service", "")
	term.expect("no bus", 1)
	term.expect("The bot is live", 2)
	w.TG.WaitAfter(w.TG.Send("/status"), "Alive")
	term.press("\x03")
	if result := term.Wait(); result.Code != 0 {
		t.Errorf("Ctrl-C gave exit %d", result.Code)
	}
}

func TestTheFirstRunHandsTheBotToTheService(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in is for systemd")
	}
	w := fresh(t).WithFakeAgent().Setenv("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:1")
	unit := filepath.Join(w.Model.Home, ".config", "systemd", "user", "bridge.service")
	// It starts the unit's command with nothing of this shell's but the fake servers' addresses.
	bin := filepath.Dir(w.WriteAt(filepath.Join(t.TempDir(), "systemctl"), `#!/bin/sh
		PATH=/usr/bin:/bin; unit='`+unit+`'; [ "$2" = start ] || exit 0
		eval "setsid env -i $(env | grep -E '^(HOME|DBUS_.*|TELEGRAM_API_URL|BRIDGE_(CLAUDE|WEB_ADDR|ACTIVITY_FILE))=' | sed "s/.*/'&'/" | tr '\n' ' ') \
			$(sed -n 's/^Environment=//p' "$unit" | tr '\n' ' ') $(sed -n 's/^ExecStart=//p' "$unit")" >/dev/null 2>&1 </dev/null &`))
	term := atTerminal(w.Setenv("PATH", bin), "run")
	term.answer("Token", w.TG.Token)
	w.TG.Send("/start " + term.expect(link, 1))
	term.answer("Enter for none", "")
	term.answer("Enter for .*notes", "")
	term.answer("Add them to", "")
	w.TG.Send("while it moves")
	term.answer("Install the service", "")
	if result := term.Wait(); result.Code != 0 {
		t.Errorf("it gave exit %d after:\n%s", result.Code, term.screen.String())
	}
	w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
	w.Settle()
	w.Contains(w.CLI("service", "status").Stdout, "running", "HTTPS_PROXY")
	if text := string(must.Get(os.ReadFile(unit))); strings.Contains(text, "hunter2") || strings.Contains(text, w.TG.Token) {
		t.Errorf("the unit holds a secret:\n%s", text)
	}
	if texts := strings.Join(w.TG.Texts(), "\n"); strings.Count(texts, "echo: while it moves") != 1 {
		t.Errorf("the chat has:\n%s", texts)
	}
}

func TestEnterGivesTheSameBotInTheTerminal(t *testing.T) {
	w := fresh(t).WithClaude().Lua(`bridge.command { name = "ping", run = function(msg) msg:reply("pong") end }`)
	w.Model.Script(fakemodel.Bash("bridge poll"), fakemodel.Bash("touch made"), fakemodel.Text("It is made."))
	term := atTerminal(w, "run")
	term.expect("Token", 1)
	term.press("\r")
	term.expect("Write to the bot", 1)
	term.press("/ping\rmake a file\r")
	term.expect("pong", 1)
	term.press("#" + term.expect(`\[#(\d+) Allow\]`, 1) + "\r")
	term.expect("It is made", 1)
	term.press("\x04")
	w.Contains(w.Model.Wait(2).ToolResults()[0].Text, `"text": "make a file"`)
	if result := term.Wait(); result.Code != 0 || len(w.TG.Calls(faketg.Any)) > 0 {
		t.Errorf("the console gave exit %d, or called Telegram", result.Code)
	}
}

func TestThePipedConsoleAnswersEverythingBesideARunningDaemon(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude().Start()
	cmd := w.Command("console")
	cmd.Stdin = strings.NewReader("one\r\n/model\n#2\ntwo")
	w.Contains(w.Spawn(cmd).Wait().Stdout, "echo: one", "The model is now opus", "echo: two")
	if len(w.TG.Texts()) > 0 {
		t.Errorf("the real bot said %q", w.TG.Texts())
	}
}

func TestWithNoTerminalAndNoTokenItSaysWhatToSet(t *testing.T) {
	w := fresh(t)
	for _, command := range []string{"run", "setup"} {
		result := w.CLI(command)
		if w.Contains(result.Stderr, "TELEGRAM_BOT_TOKEN", "TELEGRAM_CHAT_ID", w.Path(".env")); result.Code != 2 {
			t.Errorf("%s gave exit %d", command, result.Code)
		}
	}
	if result := w.CLI("status"); result.Code != 1 || !strings.HasPrefix(result.Stdout, "configured: no\n") {
		t.Errorf("status gave %+v", result)
	}
	if result := w.CLI("run", "--no-such-flag"); result.Code != 2 {
		t.Errorf("bad usage gave %+v", result)
	}
}

func TestAnEnvFileFromPowerShellConnects(t *testing.T) {
	w := fresh(t)
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		"export TELEGRAM_BOT_TOKEN='" + w.TG.Token + "'\r\nTELEGRAM_CHAT_ID = 1001 # me\r\n")
	w.Must(err)
	w.Write(".env", text)
	w.Start().TG.Send("/status")
	w.TG.WaitMessage("Alive")
}

func TestAnAmbiguousEnvFileIsRefusedByKeyWithoutQuotingIt(t *testing.T) {
	w := fresh(t)
	w.Write(".env", "TELEGRAM_BOT_TOKEN="+w.TG.Token+"\nBRIDGE_NOTES_DIR=\"C:\\new\\vault\"\n")
	result := w.CLI("run")
	if w.Contains(result.Stderr, "BRIDGE_NOTES_DIR", "backslash"); result.Code != 2 || strings.Contains(result.Stderr, "vault") {
		t.Errorf("run gave %+v", result)
	}
}

func TestPairingAgainKeepsTheMessagesThatWait(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.TG.Send("/status")
	again := w.Spawn(w.Command("setup", "--again"))
	w.Eventually("a few polls", func() bool { return len(w.TG.Calls("getUpdates")) >= 3 })
	again.Kill()
	w.Start().TG.WaitMessage("Alive")
}
