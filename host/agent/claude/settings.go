package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bridge/host/agent"
	"bridge/host/sys/files"

	"github.com/tidwall/gjson"
)

// settingsFor returns the only settings that the process loads.
func settingsFor(spec agent.Spec, limits limits, hooks bool) (object, error) {
	settings, err := ownerSettings(spec.Env)
	if err != nil {
		return nil, err
	}
	if vars, ok := settings["env"].(map[string]string); ok && spec.Profile.Files {
		vars["MAX_MCP_OUTPUT_TOKENS"] = fmt.Sprint(maxResult) // the limit on a result with pictures
	}
	settings["permissions"] = rulesFor(spec, limits)
	settings["crossSessionInbound"] = "refuse" // or any other session on the computer could give it orders
	settings["disableAllHooks"] = !hooks
	settings["disableSkillShellExecution"] = true // see withoutShell
	settings["disableBundledSkills"] = true
	settings["skillOverrides"] = object{"plugin-authoring": "off"} // the one that outlasts the line above
	settings["autoMemoryEnabled"] = false
	settings["includeGitInstructions"] = spec.Profile.Repository && spec.Sandbox == nil // they are about committing
	return settings, nil
}

// carried lists the owner's settings that widen nothing, by the form of their value. The form must be checked:
// for one value that it cannot take, Claude Code silently drops the whole file, with all our rules.
var carried = []struct {
	keys  string
	valid func(gjson.Result) bool
}{
	{"apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh forceLoginMethod forceLoginOrgUUID " +
		"model effortLevel language outputStyle promptCacheTtl", isText},
	{"includeCoAuthoredBy alwaysThinkingEnabled autoCompactEnabled respectGitignore", gjson.Result.IsBool},
	{"cleanupPeriodDays autoCompactWindow", func(v gjson.Result) bool { return v.Int() > 0 && v.Raw == fmt.Sprint(v.Int()) }},
	{"availableModels fallbackModel claudeMdExcludes", func(v gjson.Result) bool { return v.IsArray() && holdsOnlyText(v) }},
	{"modelOverrides", func(v gjson.Result) bool { return v.IsObject() && holdsOnlyText(v) }},
	{"attribution", func(v gjson.Result) bool {
		link := v.Get("sessionUrl")
		return v.IsBool() || v.IsObject() && holdsOnlyText(v.Get("[commit,pr]")) && (link.IsBool() || !link.Exists())
	}},
}

func isText(value gjson.Result) bool { return value.Type == gjson.String }

func holdsOnlyText(value gjson.Result) bool {
	return !slices.ContainsFunc(value.Get("@values").Array(), func(item gjson.Result) bool { return !isText(item) })
}

// ownerSettings returns the owner's settings that carry over, apart from the rules.
func ownerSettings(env []string) (object, error) {
	file, err := readSettings(filepath.Join(configDir(env), "settings.json"))
	if err != nil {
		return nil, err
	}
	settings := object{}
	for _, group := range carried {
		for key := range strings.FieldsSeq(group.keys) {
			if value := file.all.Get(key); group.valid(value) {
				settings[key] = value.Value()
			}
		}
	}
	vars := map[string]string{}
	for name, value := range file.all.Get("env").Map() {
		// These decide which `bridge` runs unasked, and for which run.
		if !strings.EqualFold(name, "PATH") && name != "TMPDIR" && !strings.HasPrefix(name, "BRIDGE_") && !reserved(name) {
			vars[name] = value.String()
		}
	}
	settings["env"] = vars
	return settings, nil
}

// CheckSettings returns the error with which the owner's settings would keep every agent from starting.
func CheckSettings(env []string) error {
	_, err := ownerSettings(env)
	return err
}

// settingsFile is one of Claude Code's settings files.
type settingsFile struct {
	Permissions struct{ Deny, Ask []string }
	all         gjson.Result
}

// readSettings takes a missing or blank file as empty. A broken one is an error, since it may hold rules.
func readSettings(path string) (file settingsFile, err error) {
	text, err := readOptional(path)
	if err != nil || strings.TrimSpace(text) == "" {
		return file, err
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return file, fmt.Errorf("no agent starts until %s is mended, because its rules cannot be read: %w", path, err)
	}
	file.all = gjson.Parse(text)
	return file, nil
}

func readOptional(path string) (string, error) {
	text, err := files.ReadText(path, math.MaxInt32)
	if err != nil && !errors.Is(err, syscall.ENOTDIR) {
		return "", fmt.Errorf("cannot read Claude Code's configuration: %w", err)
	}
	return text, nil
}
