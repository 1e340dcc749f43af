// Package windows_test drives the Windows build with the fake agent. `make test-windows` runs it under Wine.
package windows_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// world has Claude Code as npm installs it: only claude.cmd on PATH, in a folder with a space.
func world(t *testing.T) *harness.World {
	t.Parallel()
	w := harness.New(t)
	agent, err := os.ReadFile(harness.Program(t, "./tests/fakeagent"))
	w.Must(err)
	w.Write("../npm folder/node_modules/@anthropic-ai/claude-code/bin/claude.exe", string(agent))
	shim := w.Write("../npm folder/claude.cmd", "@echo the shim itself must never run\r\nexit /b 1\r\n")
	w.Write(".env", strings.ReplaceAll(w.Read(".env"), "\n", "\r\n"))
	return w.Setenv("BRIDGE_CLAUDE", "").Setenv("PATH", filepath.Dir(shim))
}

func TestAConversationGetsItsTextExactly(t *testing.T) {
	w := world(t).Start()
	const text = "say \"a & b\" | more\n100% of %PATH% ^ 'é日本'\n& echo third > file"
	w.TG.Send(text)
	w.TG.WaitMessage("echo: " + text)
	w.TG.Send("fake:permission")
	w.TG.Press(w.TG.WaitMessage("touch done"), "Allow")
	w.TG.WaitMessage("allow")
}

func TestFortyKilobytePromptsArriveWhole(t *testing.T) {
	w := world(t).Lua(`
		local long = string.rep('"a" & 9%\n', 4600)
		bridge.prompts.chat = long
		bridge.command { name = "long", run = function(msg)
		  local run = assert(bridge.agent.run { profile = "chat", prompt = long })
		  msg:reply(run.text:find(long, 1, true) and "whole" or "cut")
		end }`).Start()
	w.TG.Send("/long")
	w.TG.WaitMessage("whole")
	w.TG.Send("hello")
	w.TG.WaitMessage("echo: hello")
	files, _ := filepath.Glob(w.Path("state/agents/*/*/prompt.md"))
	if !slices.ContainsFunc(files, func(path string) bool {
		prompt, _ := os.ReadFile(path)
		return strings.Count(string(prompt), `"a" & 9%`) == 4600
	}) {
		t.Errorf("none of %q holds the system prompt", files)
	}
}

func TestScriptsReloadAndABrokenOneChangesNothing(t *testing.T) {
	w := world(t).Start()
	for _, word := range []string{"one", "two"} {
		w.Lua("bridge.command { name = 'say',\r\n run = function(msg) msg:reply('" + word + "') end }\r\n")
		w.TG.Send("/say")
		w.TG.WaitMessage(word)
	}
	w.Write("lua/init.lua", "this is not Lua")
	w.TG.WaitMessage("init.lua")
	w.TG.Send("/say")
	w.TG.WaitMessage("two")
}

func TestNotifyStartsADaemonAndAskGetsItsAnswer(t *testing.T) {
	w := world(t)
	const text = `built "a b" & 100% of %PATH% é`
	if result := w.CLI("notify", "--session", "app", text); result.Code != 0 {
		t.Fatalf("notify gave %+v", result)
	}
	w.TG.WaitMessage(text)
	ask := w.Spawn(w.Command("ask", "--session", "app", "Ship it?"))
	w.TG.Send("sí,\nship it", faketg.ReplyTo(w.TG.WaitMessage("Ship it?")))
	if result := ask.Wait(); result.Code != 0 || result.Stdout != "sí,\nship it\n" {
		t.Errorf("ask gave %+v", result)
	}
	if result := w.CLI("broker-stop"); result.Code != 0 {
		t.Errorf("broker-stop gave %+v", result)
	}
}

func TestMessagesSentWhileKilledAreAnsweredOnceAndInOrder(t *testing.T) {
	w := world(t).Lua(`bridge.command { name = "say", run = function(msg) msg:reply(msg.args) end }`).Start()
	w.TG.Send("/say 1")
	w.Settle()
	w.Kill()
	w.TG.Send("/say 2")
	w.TG.Send("/say 3")
	w.Start().Settle()
	if got := strings.Join(w.TG.Texts(), " "); got != "1 2 3" {
		t.Errorf("the answers are %q", got)
	}
	if second := w.CLI("run"); second.Code != 1 || !strings.Contains(second.Stderr, "already running") {
		t.Errorf("a second daemon gave %+v", second)
	}
}

func TestNoProcessOutlivesTheDaemon(t *testing.T) {
	for name, end := range map[string]func(*harness.World) *harness.World{"killed": (*harness.World).Kill, "stopped": (*harness.World).Stop} {
		t.Run(name, func(t *testing.T) {
			w := world(t).Start()
			tree := busyAgent(w)
			end(w)
			awaitEnd(w, tree)
		})
	}
}

func TestStopEndsAnAgentThatDoesNotListenAndItsChild(t *testing.T) {
	w := world(t).Start()
	tree := busyAgent(w)
	w.TG.Send("/stop")
	awaitEnd(w, tree)
	w.TG.Send("again")
	w.TG.WaitMessage("echo: again")
}

// busyAgent starts a run that never ends, and returns handles to its agent and the agent's child.
func busyAgent(w *harness.World) (tree []windows.Handle) {
	w.TG.Send("fake:grandchild fake:silent")
	var pids []uint32
	w.Eventually("the agent's child", func() bool {
		pids = agentsBelow(w, uint32(w.Daemon().Cmd.Process.Pid))
		if len(pids) == 1 {
			pids = append(pids, agentsBelow(w, pids[0])...)
		}
		return len(pids) == 2
	})
	for _, pid := range pids {
		handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, pid)
		w.Must(err)
		w.T.Cleanup(func() { _ = windows.CloseHandle(handle) })
		tree = append(tree, handle)
	}
	return tree
}

func agentsBelow(w *harness.World, parent uint32) (pids []uint32) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	w.Must(err)
	defer func() { _ = windows.CloseHandle(snapshot) }()
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		if entry.ParentProcessID == parent && windows.UTF16ToString(entry.ExeFile[:]) == "claude.exe" {
			pids = append(pids, entry.ProcessID)
		}
	}
	return pids
}

func awaitEnd(w *harness.World, tree []windows.Handle) {
	for i, handle := range tree {
		if state, err := windows.WaitForSingleObject(handle, uint32(harness.Patience.Milliseconds())); state != windows.WAIT_OBJECT_0 {
			w.T.Errorf("process %d of the agent's tree still runs (%v)", i+1, err)
		}
	}
}
