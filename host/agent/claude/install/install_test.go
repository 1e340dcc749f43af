package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/tidwall/gjson"

	"bridge/tests/check"
	"bridge/tests/must"
)

func put(t *testing.T, path, text string) {
	t.Helper()
	must.Do(os.MkdirAll(filepath.Dir(path), 0o700))
	must.Do(os.WriteFile(path, []byte(text), 0o700))
}

func get(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must.Do(err)
	return string(data)
}

func both(path string) []Hook {
	return []Hook{
		{Stop, path, []string{"hook", "stop"}, 10 * time.Second},
		{PermissionRequest, path, []string{"hook", "permission"}, 90500 * time.Millisecond},
	}
}

func set(t *testing.T, dir string, hooks []Hook, wantChanged bool) string {
	t.Helper()
	changed, err := setHooks(dir, "linux", hooks)
	must.Do(err)
	check.Equal(t, changed, wantChanged)
	return get(t, SettingsPath(dir))
}

func TestHooksComeAndGoWithoutATrace(t *testing.T) {
	const theirs = `{"matcher": "", "hooks": [{"type": "command", "command": "bridge notify done"}]}`
	for _, original := range []string{
		"{}\n",
		`{"z":1.0,"a":["<\u00e9>",12345678901234567890]}`,
		bom + "\r\n {\r\n\t\"model\": \"opus\"\r\n}\r\n",
		"{\n    \"hooks\": {\n        \"Stop\": [ " + theirs + " ],\n \"Other\": [7, {\"hooks\": null}]\n    },\n    \"env\": {}\n}",
		`{"hooks": {"Stop": 1}, "hooks": {"PreToolUse": [` + theirs + `]}}`,
	} {
		dir := t.TempDir()
		put(t, SettingsPath(dir), original)
		set(t, dir, nil, false)
		set(t, dir, both("/old/bridge"), true)
		text := set(t, dir, both("/new/bridge"), true)
		check.Equal(t, set(t, dir, both("/new/bridge"), false), text)

		var settings struct{ Hooks map[string]any }
		must.Do(json.Unmarshal([]byte(strings.TrimPrefix(text, bom)), &settings))
		check.Equal(t, strings.Contains(fmt.Sprint(settings.Hooks[Stop]), "command:/new/bridge hook stop"), true)
		check.Equal(t, strings.Contains(fmt.Sprint(settings.Hooks[PermissionRequest]), "timeout:91"), true)
		check.Equal(t, strings.Count(text, HookMark), 2)
		check.Equal(t, set(t, dir, nil, true), original)
	}
}

func TestNewSettingsAreTidy(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	changed, err := RemoveHooks(dir)
	must.Do(err)
	_, err = os.Stat(dir)
	check.Equal(t, !changed && os.IsNotExist(err), true)
	text := set(t, dir, both("bridge"), true)
	tidy, err := json.MarshalIndent(json.RawMessage(text), "", "  ")
	must.Do(err)
	check.Equal(t, text, string(tidy)+"\n")
}

func TestUsersHookBesideOursStays(t *testing.T) {
	dir := t.TempDir()
	put(t, SettingsPath(dir), `{"hooks":{"Stop":[{"hooks":[{"statusMessage":"`+HookMark+`"}, {"command":"mine"}]}]}}`)
	check.Equal(t, set(t, dir, nil, true), `{"hooks":{"Stop":[{"hooks":[{"command":"mine"}]}]}}`)
}

func TestUnusableSettingsAreLeftAlone(t *testing.T) {
	for text, cause := range map[string]string{
		"{\n\"a\": 1,\n}": "line 3", "// mine\n{}": "line 1", `{"a":`: "line 1", "\xff\xfe{\x00}\x00": "line 1", "[]": "not a JSON object",
		`{"hooks": []}`: "not an object", `{"hooks": {"PermissionRequest": {}}}`: "not a list",
	} {
		dir := t.TempDir()
		put(t, SettingsPath(dir), text)
		if _, err := Hooks(dir, both("bridge")...); err == nil || !strings.Contains(err.Error(), cause) ||
			!strings.Contains(err.Error(), SettingsPath(dir)) {
			t.Errorf("%q: %v", text, err)
		}
		check.Equal(t, get(t, SettingsPath(dir)), text)
	}
	dir := t.TempDir()
	must.Do(os.Mkdir(SettingsPath(dir), 0o700))
	_, err := RemoveHooks(dir)
	check.Equal(t, strings.Contains(fmt.Sprint(err), "left alone"), true)
}

func TestLinkAndModeSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	dir, target := t.TempDir(), filepath.Join(t.TempDir(), "dotfiles.json")
	put(t, target, "{}")
	must.Do(os.Chmod(target, 0o640))
	must.Do(os.Symlink(target, SettingsPath(dir)))
	check.Equal(t, set(t, dir, both("bridge"), true), get(t, target))
	info, err := os.Stat(target)
	must.Do(err)
	check.Equal(t, info.Mode(), os.FileMode(0o640))
}

func TestWindowsHooksNeedNoShell(t *testing.T) {
	const path = `C:\Users\O'Neil $x\bridge.exe`
	dir := t.TempDir()
	for _, want := range []bool{true, false} {
		changed, err := setHooks(dir, "windows", []Hook{{Event: Stop, Path: path}})
		must.Do(err)
		check.Equal(t, changed, want)
	}
	hook := gjson.Get(get(t, SettingsPath(dir)), "hooks.Stop.0.hooks.0")
	check.Equal(t, hook.Get("command").Str+hook.Get("args").Raw, path+"[]")
}

func shipped(version string) fstest.MapFS {
	skill := func(name string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("---\nname: " + name + "\ndescription: " + version + "\n---\n")}
	}
	return fstest.MapFS{
		"inbox/SKILL.md": skill("inbox"), "reach/SKILL.md": skill("reach"), "reach/docs/" + version: {}, "embed.go": {},
	}
}

func statuses(report []Skill, err error) string {
	var words []string
	for _, skill := range report {
		words = append(words, skill.Name+" "+skill.Status)
	}
	if err != nil {
		words = append(words, err.Error())
	}
	return strings.Join(words, ", ")
}

func TestSkillsInstallUpdateRemove(t *testing.T) {
	dir := t.TempDir()
	check.Equal(t, statuses(RemoveSkills(dir, shipped("v1"))), "")
	check.Equal(t, statuses(Skills(dir, shipped("v1"))), "inbox installed, reach installed")
	put(t, dir+"/skills/reach/.DS_Store", "x")
	check.Equal(t, statuses(Skills(dir, shipped("v1"))), "inbox current, reach current")
	check.Equal(t, statuses(Skills(dir, shipped("v2"))), "inbox updated, reach updated")
	docs, _ := filepath.Glob(dir + "/skills/reach/docs/*")
	check.Equal(t, docs, []string{filepath.Join(dir, "skills/reach/docs/v2")})
	check.Equal(t, statuses(RemoveSkills(dir, shipped("v3"))), "inbox removed, reach removed")
	left, err := os.ReadDir(dir + "/skills")
	must.Do(err)
	check.Equal(t, len(left), 0)
}

func TestOwnAndEditedSkillsStay(t *testing.T) {
	for _, edited := range []string{"/skills/reach/SKILL.md", "/skills/reach/docs/mine"} {
		dir := t.TempDir()
		put(t, dir+"/skills/inbox/SKILL.md", "mine")
		check.Equal(t, statuses(Skills(dir, shipped("v1"))), "inbox kept_own, reach installed")
		put(t, dir+edited, "mine")
		check.Equal(t, statuses(Skills(dir, shipped("v2"))), "inbox kept_own, reach kept_edited")
		check.Equal(t, statuses(RemoveSkills(dir, shipped("v2"))), "inbox kept_own, reach kept_edited")
		check.Equal(t, get(t, dir+"/skills/inbox/SKILL.md")+get(t, dir+edited), "minemine")
	}
}
