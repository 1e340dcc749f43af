package setup

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/config"
	"bridge/host/sys/files"
)

// Folders asks for the projects folder and the notes folder, unless they are set, and saves each answer.
func Folders(ctx context.Context, cfg *config.Config) error {
	home, _ := os.UserHomeDir() // without one there is nothing to suggest
	for _, q := range []struct {
		key, question, without string
		suggest                func(home string) string
	}{
		{"BRIDGE_PROJECT_ROOTS", "Which folder holds your projects? Agents may read all that is in it.", "none", likelyProjects},
		{"BRIDGE_NOTES_DIR", "Which folder or Obsidian vault is for notes? Agents may read it and add to it.", cfg.NotesDir, likelyNotes},
	} {
		if cfg.Get(q.key) != "" {
			continue
		}
		fmt.Printf("\n%s\n", q.question)
		dir, err := askFolder(ctx, q.suggest(home), q.without)
		if err == nil && dir != "" {
			err = cfg.Save(map[string]string{q.key: dir})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// askFolder returns a folder that exists, or "" for the choice that without describes.
func askFolder(ctx context.Context, suggested, without string) (string, error) {
	prompt := fmt.Sprintf("Type a path, or Enter for %s: ", without)
	if suggested != "" {
		prompt = fmt.Sprintf("Type a path, - for %s, or Enter for %s: ", without, suggested)
	}
	for {
		switch typed, err := keys.readLine(ctx, prompt); {
		case err != nil || typed == "-":
			return "", err
		case typed == "":
			return suggested, nil
		case folderOf(typed) != "":
			return folderOf(typed), nil
		}
		fmt.Println("There is no such folder.")
	}
}

// folderOf also understands a folder that was dragged into the terminal, which quotes or escapes its name.
func folderOf(typed string) string {
	for _, path := range []string{typed, strings.Trim(typed, `"'`), strings.ReplaceAll(typed, `\`, "")} {
		if path, err := config.ExpandHome(path); err == nil && files.IsDir(path) {
			path, _ = filepath.Abs(path) // it has just been found
			return path
		}
	}
	return ""
}

// candidates lists the folders in which people keep things. It leaves out those that macOS would ask permission for.
func candidates(home string) (dirs []string) {
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		guarded := slices.Contains(strings.Fields("Desktop Documents Downloads Library Movies Music Pictures AppData"), entry.Name())
		if dir := filepath.Join(home, entry.Name()); !guarded && !strings.HasPrefix(entry.Name(), ".") && files.IsDir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// likelyProjects returns the folder with the most repositories, or "".
func likelyProjects(home string) (best string) {
	most := 0
	for _, dir := range append([]string{filepath.Join(home, "source", "repos")}, candidates(home)...) {
		own, _ := fs.Glob(os.DirFS(dir), "*/.git") // the patterns are valid
		nested, _ := fs.Glob(os.DirFS(dir), "*/*/.git")
		if count := len(own) + len(nested); count > most && !files.Exists(filepath.Join(dir, ".git")) {
			best, most = dir, count
		}
	}
	return best
}

// likelyNotes returns the vault that Obsidian opened last, or else any in the home folder, or "".
func likelyNotes(home string) (best string) {
	settings, _ := os.UserConfigDir()
	text, _ := files.ReadText(filepath.Join(settings, "obsidian", "obsidian.json"), 1<<20) // most people have none
	var latest int64
	for _, vault := range gjson.Get(text, "vaults").Map() {
		if dir, opened := vault.Get("path").Str, vault.Get("ts").Int(); opened >= latest && files.IsDir(dir) {
			best, latest = dir, opened
		}
	}
	for _, dir := range candidates(home) {
		if best == "" && files.IsDir(filepath.Join(dir, ".obsidian")) {
			best = dir
		}
	}
	return best
}
