// Package install puts the bridge's hooks and skills into a Claude Code configuration folder and takes them out
// again, leaving all that is the user's as it was.
package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"bridge/host/sys/atomicfile"
)

// The events that the bridge hooks.
const (
	Stop              = "Stop"
	StopFailure       = "StopFailure" // comes in place of Stop when the model fails
	PermissionRequest = "PermissionRequest"
	UserPromptSubmit  = "UserPromptSubmit"
)

// HookMark tells our hooks from the user's, wherever the executable has moved. Claude Code shows it while one runs.
const HookMark = "bridge (Telegram)"

// Hook is a program for Claude Code to run on an event.
type Hook struct {
	Event   string
	Path    string // the executable
	Args    []string
	Timeout time.Duration // rounded up to seconds; zero leaves Claude Code's default
}

// Shipped returns the bridge's hooks, for the executable at path.
func Shipped(path string) []Hook {
	args := []string{"hooks", "run"}
	return []Hook{
		{Stop, path, args, 30 * time.Second},
		{StopFailure, path, args, 30 * time.Second},
		{PermissionRequest, path, args, 24 * time.Hour}, // it runs beside the prompt, for as long as that waits
		{UserPromptSubmit, path, args, 5 * time.Second},
	}
}

// Missing names the events of the shipped hooks that the settings of configDir lack, and says whether they have any.
func Missing(configDir string) (events []string, installed bool, err error) {
	d, _, err := readSettings(SettingsPath(configDir))
	if err != nil {
		return nil, false, err
	}
	found := d.installed()
	for _, h := range Shipped("") {
		if found[h.Event] == nil {
			events = append(events, h.Event)
		}
	}
	return events, len(found) > 0, nil
}

// handler is a hook as settings.json holds it.
type handler struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
	Timeout int      `json:"timeout,omitzero"`
	Mark    string   `json:"statusMessage"`
}

// handler quotes the command for sh. On Windows the shell is Git Bash or PowerShell, whichever is installed, and no
// quoting suits both, so there the hook runs without one.
func (h Hook) handler(goos string) handler {
	entry := handler{Type: "command", Timeout: int((h.Timeout + time.Second - 1) / time.Second), Mark: HookMark}
	if goos == "windows" {
		entry.Command, entry.Args = h.Path, append([]string{}, h.Args...)
		return entry
	}
	words := append([]string{h.Path}, h.Args...)
	for i, word := range words {
		if word == "" || strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789/._-") != "" {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	entry.Command = strings.Join(words, " ")
	return entry
}

// Hooks makes hooks the bridge's only ones in the settings of configDir, and reports whether that changed the file.
func Hooks(configDir string, hooks ...Hook) (changed bool, err error) {
	return setHooks(configDir, runtime.GOOS, hooks)
}

// RemoveHooks takes out what Hooks put in, and reports whether there was any.
func RemoveHooks(configDir string) (changed bool, err error) { return Hooks(configDir) }

func setHooks(configDir, goos string, hooks []Hook) (bool, error) {
	want := map[string][]handler{}
	for _, h := range hooks {
		if all := h.Path + strings.Join(h.Args, ""); h.Event == "" || h.Path == "" || h.Timeout < 0 ||
			!utf8.ValidString(all) || strings.ContainsRune(all, 0) {
			return false, fmt.Errorf("cannot write the %q hook %q: it needs an event, and a command in UTF-8", h.Event, h.Path)
		}
		want[h.Event] = append(want[h.Event], h.handler(goos))
	}
	path := SettingsPath(configDir)
	d, prefix, err := readSettings(path)
	if err != nil {
		return false, fmt.Errorf("%s was left alone; repair it and try again: %w", path, err)
	}
	if reflect.DeepEqual(d.installed(), want) {
		return false, nil
	}
	for ours := d.ours(); len(ours) > 0; ours = d.ours() {
		d.removeWithEmptied(ours[0])
	}
	for _, h := range hooks {
		if err := d.addHook(h.Event, h.handler(goos)); err != nil {
			return false, fmt.Errorf("%s was left alone; repair it and try again: %w", path, err)
		}
	}
	if err := os.MkdirAll(configDir, 0o700); err != nil {
		return false, fmt.Errorf("cannot save %s: %w", path, err)
	}
	if err := atomicfile.WriteThrough(path, []byte(prefix+d.text)); err != nil {
		return false, fmt.Errorf("cannot save %s: %w", path, err)
	}
	return true, nil
}

// ours returns the way from the root to each of the bridge's handlers.
func (d *document) ours() (ways [][]node) {
	root := d.root()
	events := root.member("hooks")
	for _, event := range events.children() {
		for _, group := range event.children() {
			handlers := group.member("hooks")
			for _, h := range handlers.children() {
				if h.member("statusMessage").Str == HookMark {
					ways = append(ways, []node{root, events, event, group, handlers, h})
				}
			}
		}
	}
	return ways
}

// installed returns the bridge's handlers by event.
func (d *document) installed() map[string][]handler {
	found := map[string][]handler{}
	for _, way := range d.ours() {
		var h handler
		_ = json.Unmarshal([]byte(way[5].Raw), &h) // a mangled one then differs, and is replaced
		found[way[2].key] = append(found[way[2].key], h)
	}
	return found
}

// removeWithEmptied removes the handler at the end of way, and each container that held nothing else.
func (d *document) removeWithEmptied(way []node) {
	if len(way[4].children()) == 1 {
		way = way[:4] // a matcher means nothing without handlers
		for len(way) > 2 && len(way[len(way)-2].children()) == 1 {
			way = way[:len(way)-1]
		}
	}
	d.remove(way[len(way)-2], way[len(way)-1])
}

func (d *document) addHook(event string, h handler) error {
	group := map[string][]handler{"hooks": {h}}
	events := d.root().member("hooks")
	groups := events.member(event)
	switch {
	case !events.Exists():
		return d.add(d.root(), "hooks", map[string][]any{event: {group}})
	case !events.IsObject():
		return errors.New(`"hooks" is not an object`)
	case !groups.Exists():
		return d.add(events, event, []any{group})
	case !groups.IsArray():
		return fmt.Errorf(`"hooks.%s" is not a list`, event)
	}
	return d.add(groups, "", group)
}
