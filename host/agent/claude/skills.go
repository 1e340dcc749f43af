package claude

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"bridge/host/sys/files"
)

// writeSkills makes a plugin in plugins for each skill in from, which the agent then knows as NAME:NAME. Loaded
// itself, a skill's folder could also start language servers and set the agent or output style, so a plugin holds
// only the skill's text, and points to that folder for its other files.
func writeSkills(from, plugins string) error {
	entries, _ := os.ReadDir(from) // most owners have none
	for _, entry := range entries {
		dir := filepath.Join(from, entry.Name())
		text, err := readOptional(filepath.Join(dir, "SKILL.md"))
		if err != nil || text == "" {
			continue
		}
		slashed := filepath.ToSlash(dir)
		text = strings.NewReplacer("${CLAUDE_SKILL_DIR}", slashed, "${CLAUDE_PLUGIN_ROOT}", slashed).Replace(text)
		name := strings.ReplaceAll(entry.Name(), " ", "-")
		manifest, _ := json.Marshal(object{"name": name})
		// As a command, since Claude Code would name the copy's folder as a skill's base.
		err = errors.Join(files.Write(filepath.Join(plugins, name, ".claude-plugin", "plugin.json"), manifest),
			files.Write(filepath.Join(plugins, name, "commands", name+".md"), []byte(text+"\n\nBase directory for this skill: "+dir+"\n")))
		if err != nil {
			return err
		}
	}
	return nil
}
