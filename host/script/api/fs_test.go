package api

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestFSRefusesProcessSecrets(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /proc")
	}
	e := basicEnv(t)
	if err := os.Symlink("/proc/self/environ", filepath.Join(e.Config.Workspace, "link")); err != nil {
		t.Fatal(err)
	}
	checkLua(t, e, [][2]string{
		{`fs.read("/proc/self/environ")`, `failed: denied`},
		{`fs.read("/proc/thread-self/environ")`, `failed: denied`},
		{`fs.stat("/proc/self/mem")`, `failed: denied`},
		{`fs.read("link")`, `failed: denied`},
		{`#fs.read("/proc/self/stat") > 0`, `true`},
	})
}

func TestFSModule(t *testing.T) {
	e, home := basicEnv(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	big := filepath.Join(e.Config.Workspace, "big")
	if err := errors.Join(os.WriteFile(big, nil, 0o600), os.Truncate(big, maxFSBytes+1)); err != nil {
		t.Fatal(err)
	}
	checkLua(t, e, [][2]string{
		{`fs.write("a/b.txt", "old") and fs.write("a/b.txt", "one") and fs.append("a/b.txt", "\0two")`, `true`},
		{`fs.read(arg[1] .. "/a/b.txt")`, `"one\u0000two"`},
		{`fs.mkdir("a/a") and fs.mkdir("a/a") and fs.list("a/a")`, `[]`},
		{`{ #fs.list("a"), fs.list("a")[1].type, fs.list("a")[2].name, fs.stat("a/b.txt").size }`, `[2,"folder","b.txt",7]`},
		{`fs.append("~/new/c", "x") and fs.read(arg[2] .. "/new/c")`, `"x"`},
		{`fs.remove("a")`, `failed: failed`},
		{`fs.remove("a/b.txt") and fs.remove("a/a") and fs.remove("a")`, `true`},
		{`fs.stat("a")`, `failed: not_found`},
		{`fs.read("a")`, `failed: not_found`},
		{`fs.list("a")`, `failed: not_found`},
		{`fs.read(".")`, `failed: failed`},
		{`fs.list("big")`, `failed: failed`},
		{`fs.read("big")`, `failed: too_large`},
		{`fs.read("")`, `raised: the path is empty`},
		{`fs.write(".env", "x") and fs.write("state/x", "x") and fs.write("../statement", "x")`, `true`},
	}, e.Config.Workspace, home)
}

func checkFSDenied(t *testing.T, e *Env, paths ...string) {
	t.Helper()
	var cases [][2]string
	for _, function := range []string{"read", "write", "append", "list", "stat", "remove", "mkdir"} {
		cases = append(cases, [2]string{"fs." + function + `(arg[1], "x")`, "failed: denied"})
	}
	for _, path := range paths {
		checkLua(t, e, cases, path)
	}
}

func TestFSRefusesTheBridgesOwnFiles(t *testing.T) {
	e := basicEnv(t)
	paths := []string{
		e.Config.Env, "../.env", "../.ENV", "../.env.txt", "../.env. ", "no/../../.env",
		e.Config.State, "../state/new/file", "../State/bridge.db",
	}
	checkFSDenied(t, e, paths...)
	if err := os.WriteFile(e.Config.Env, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	checkFSDenied(t, e, paths...)
}

func TestFSSeesThroughLinks(t *testing.T) {
	e, dotfiles := basicEnv(t), t.TempDir()
	link := func(target, path string) {
		if err := os.Symlink(target, path); err != nil {
			t.Skipf("this account cannot make links: %v", err)
		}
	}
	in := func(name string) string { return filepath.Join(e.Config.Workspace, name) }
	link(e.Config.Home, in("home"))
	link(filepath.Join("..", ".env"), in("dangling"))
	link(filepath.Join(e.Config.State, "new"), in("new"))
	checkFSDenied(t, e, "home/.env", "home/state/x", "dangling", "new/x")

	secrets := filepath.Join(dotfiles, "secrets")
	link(secrets, e.Config.Env)
	if err := errors.Join(os.WriteFile(secrets, nil, 0o600), os.Link(secrets, in("hard"))); err != nil {
		t.Fatal(err)
	}
	checkFSDenied(t, e, "../.env", secrets, "hard")

	link("target", in("alias"))
	link("loop", in("loop"))
	link(dotfiles, filepath.Join(e.Config.State, "out"))
	checkLua(t, e, [][2]string{
		{`fs.write("alias", "kept") and fs.remove("alias") and fs.read("target")`, `"kept"`},
		{`fs.read("loop")`, `failed: failed`},
		{`fs.remove("../state/out")`, `failed: denied`},
	})
}
