package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

const maxEnvSize = 1 << 20

// saving keeps two Saves in one process from undoing each other.
var saving sync.Mutex

// envFile is the file to read: .env, or else the .env.txt that Notepad makes of that name.
func (p Paths) envFile() string {
	if _, err := os.Lstat(p.Env); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(p.Env + ".txt"); err == nil {
			return p.Env + ".txt"
		}
	}
	return p.Env
}

func (p Paths) protectEnv() error {
	if name := p.envFile(); name != p.Env {
		if err := os.Rename(name, p.Env); err != nil {
			return err
		}
	}
	info, err := os.Stat(p.Env)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().Perm()&0o077 == 0 {
		return nil // Nothing to change, which matters where the file is mounted read-only.
	}
	return proc.MakePrivate(p.Env)
}

// readText returns a settings file as UTF-8, or "" if there is none.
func readText(name string) (string, error) {
	text, err := files.ReadText(name, maxEnvSize)
	switch {
	case errors.Is(err, files.ErrTooLarge):
		return "", fmt.Errorf("%w: %s is over 1 MB; it should hold only KEY=value lines", ErrInvalid, name)
	case err != nil:
		return "", fmt.Errorf("%w: cannot read the settings: %w", ErrInvalid, err)
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("%w: %s is not plain text, or mixes encodings (as PowerShell's >> does); save it as UTF-8", ErrInvalid, name)
	}
	return text, nil
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// readValues returns the file's settings. Of a key that is set twice, the last counts.
func (p Paths) readValues() (map[string]string, error) {
	name := p.envFile()
	text, err := readText(name)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for i, line := range splitLines(text) {
		key, value, err := parseLine(line)
		if err != nil {
			return nil, fmt.Errorf("%w: %s line %d: %w", ErrInvalid, name, i+1, err)
		}
		if key != "" {
			values[key] = value
		}
	}
	return values, nil
}

// Save sets keys in .env, or removes those whose value is empty. Other lines stay, even malformed ones. The file is
// replaced in one step, as UTF-8 and private to the user.
func (p Paths) Save(values map[string]string) error {
	saving.Lock()
	defer saving.Unlock()
	if err := makePrivateDir(p.Home); err != nil {
		return err
	}
	if err := p.protectEnv(); err != nil {
		return err
	}
	text, err := readText(p.Env)
	if err != nil {
		return err
	}
	if text, err = withValues(text, values); err != nil {
		return err
	}
	name := p.Env
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target // A link into a dotfiles folder stays a link.
	}
	if err := atomicfile.Write(name, []byte(text)); err != nil {
		return fmt.Errorf("cannot save %s: %w", p.Env, err)
	}
	return proc.MakePrivate(name)
}

// withValues puts each value on the first line that sets its key, or at the end, and drops the key's other lines.
func withValues(text string, values map[string]string) (string, error) {
	pending := map[string]string{}
	for key, value := range values {
		line, err := formatLine(key, value)
		if err != nil {
			return "", fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		if value != "" {
			pending[key] = line
		}
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	var out strings.Builder
	for _, line := range splitLines(text) {
		old, _ := splitLine(line)
		if _, changed := values[old.key]; !changed {
			out.WriteString(line + newline)
		} else if replacement, ok := pending[old.key]; ok {
			out.WriteString(old.export + replacement + old.comment + newline)
			delete(pending, old.key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pending)) {
		out.WriteString(pending[key] + newline)
	}
	return out.String(), nil
}
