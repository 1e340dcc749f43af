package claude

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// The limits on what is read of skills, commands, subagents and instructions.
const (
	maxExtension = 1 << 20 // bytes of one file
	maxEntries   = 5000    // files and folders of one source
)

// extensions is what a session has of the owner's and the project's own setup. If Claude Code loaded that itself, it
// would also take the allow rules and sandbox settings. So we read it, and hand on only the parts that we know.
type extensions struct {
	spec   agent.Spec
	limits limits

	instructions []string
	plugins      map[string]string // the files of the plugins that we make, by path
	commands     []agent.Command
	programs     []programs
	broken       []agent.Server // the files of servers that cannot be read
	lent         []string       // see agent.Spec
	searches     bool           // the session searches by shell, but a subagent has none and needs the tools for that
	variables    []string       // those in .claude.json, which Claude Code always sets
}

// source is a folder of skills, commands and subagents: the owner's, a project's or a plugin's.
type source struct {
	root     string
	project  bool              // the repository chose it
	bounds   []string          // if there are any, its links may not lead out of these folders
	plugin   string            // a plugin's name
	manifest gjson.Result      // and what it says of itself
	vars     map[string]string // and what its ${NAME}s stand for
	seen     map[string]bool   // the real paths that have been listed
}

func readExtensions(spec agent.Spec, limits limits) *extensions {
	e := &extensions{spec: spec, limits: limits, plugins: map[string]string{}}
	owner, project := source{root: configDir(spec.Env)}, source{project: true}
	project.bounds = []string{files.RealPath(spec.Dir), files.RealPath(spec.Project())}
	if spec.Profile.Extensions {
		e.ownersInstructions(owner)
	}
	if spec.Profile.Repository {
		e.projectsInstructions(project)
	}
	if !spec.Profile.Extensions {
		return e
	}
	settings, sources := []settingsOf{e.settings(owner, filepath.Join(owner.root, "settings.json"))}, []source{owner}
	if spec.Profile.Repository && !files.Same(owner.root, filepath.Join(spec.Dir, ".claude")) {
		settings = append(settings, e.settings(project, e.inProject(".claude/settings.json")), e.settings(project, e.inProject(".claude/settings.local.json")))
		for _, dir := range slices.Compact([]string{spec.Dir, spec.Project()}) { // a worktree lacks what is not committed
			project.root = filepath.Join(dir, ".claude")
			sources = append(sources, project)
		}
	}
	plugins := e.enabledPlugins(settings)
	for _, s := range append(sources, plugins...) {
		s.seen = map[string]bool{}
		e.addSkills(s, settings)
	}
	e.addPrograms(project, settings, plugins)
	return e
}

// settingsOf is a file of settings. A later one outranks an earlier one, and the owner's is the first.
type settingsOf struct {
	gjson.Result
	path    string
	project bool
}

func (e *extensions) settings(s source, path string) settingsOf {
	return settingsOf{gjson.Parse(e.read(s, path)), path, s.project}
}

// inProject returns the path of one of the project's files, in its checkout if a worktree lacks it.
func (e *extensions) inProject(name string) string {
	if path := filepath.Join(e.spec.Dir, name); files.Exists(path) {
		return path
	}
	return filepath.Join(e.spec.Project(), name)
}

// reaches returns where a source's path leads, and whether that may be looked at.
func (e *extensions) reaches(s source, path string) (real string, ok bool) {
	if !files.Exists(path) {
		return "", false
	}
	real = files.RealPath(path)
	holds := func(dir string) bool { return files.Within(dir, real) }
	private := slices.ContainsFunc(strings.Fields(agent.PrivateParts), func(name string) bool { return holds(filepath.Join(files.RealPath(e.spec.Home), name)) })
	closed := secret.Is(real) && !secret.IsSettings(real) // servers start from those, and prose keeps them from the model
	return real, !private && !closed && (s.bounds == nil || slices.ContainsFunc(s.bounds, holds))
}

// read returns the text of a source's file, or "" if there is none to use.
func (e *extensions) read(s source, path string) string {
	real, ok := e.reaches(s, path)
	if info, err := os.Stat(real); !ok || err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := files.ReadText(real, maxExtension)
	return text
}

// prose is read for text that the model will see, which the owner's rules may keep from it.
func (e *extensions) prose(s source, path string) string {
	if e.limits.deny.covers(toolRead, path) || secret.Is(files.RealPath(path)) {
		return ""
	}
	return strings.TrimSpace(strings.ReplaceAll(e.read(s, path), "\r\n", "\n"))
}

// list returns the paths in a source's folder, the first time that it comes to that folder.
func (e *extensions) list(s source, dir string) (paths []string) {
	real, ok := e.reaches(s, dir)
	var entries []fs.DirEntry
	if ok && !s.seen[real] && files.IsDir(real) {
		s.seen[real] = true
		entries, _ = os.ReadDir(real)
	}
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); len(s.seen) < maxEntries && !strings.HasPrefix(entry.Name(), ".") {
			s.seen["entry "+path], paths = true, append(paths, path)
		}
	}
	return paths
}

// markdown returns the Markdown files at or below path.
func (e *extensions) markdown(s source, path string) (found []string) {
	if filepath.Ext(path) == ".md" {
		return []string{path}
	}
	for _, inner := range e.list(s, path) {
		found = append(found, e.markdown(s, inner)...)
	}
	return found
}

// lend lets the agent read a folder, unless that would open what is private.
func (e *extensions) lend(s source, dir string) {
	real, ok := e.reaches(s, dir)
	has := slices.ContainsFunc(append(e.lent, files.RealPath(e.spec.Dir)), func(open string) bool { return files.Within(open, real) })
	wide := slices.ContainsFunc([]string{e.spec.Home, configDir(e.spec.Env)}, func(own string) bool { return files.Within(real, files.RealPath(own)) })
	if ok && !has && !wide {
		e.lent = append(e.lent, real)
	}
}

// enabledPlugins returns the plugins that the settings enable and the owner has installed.
func (e *extensions) enabledPlugins(settings []settingsOf) (plugins []source) {
	byProject := map[string]bool{}
	for _, file := range settings {
		for id, enabled := range file.Get("enabledPlugins").ForEach {
			if _, known := byProject[id.Str]; !enabled.Bool() {
				delete(byProject, id.Str)
			} else if !known {
				byProject[id.Str] = file.project
			}
		}
	}
	folder := filepath.Join(configDir(e.spec.Env), "plugins")
	for _, id := range slices.Sorted(maps.Keys(byProject)) {
		name, market, _ := strings.Cut(id, "@")
		s := source{project: byProject[id], plugin: plainName(name)}
		for _, install := range e.settings(s, filepath.Join(folder, "installed_plugins.json")).Get("plugins." + gjson.Escape(id)).Array() {
			if s.root == "" || files.Same(install.Get("projectPath").Str, e.spec.Project()) {
				s.root = install.Get("installPath").Str
			}
		}
		if !filepath.IsAbs(s.root) {
			continue
		}
		if s.manifest = e.settings(s, filepath.Join(s.root, ".claude-plugin", "plugin.json")).Result; !s.manifest.Exists() {
			at := e.settings(s, filepath.Join(folder, "known_marketplaces.json")).Get(gjson.Escape(market) + ".installLocation").Str
			for _, entry := range e.settings(s, filepath.Join(cmp.Or(at, s.root), ".claude-plugin", "marketplace.json")).Get("plugins").Array() {
				if entry.Get("name").Str == name {
					s.manifest = entry
				}
			}
		}
		s.vars = map[string]string{pluginRoot: filepath.ToSlash(s.root), pluginData: filepath.ToSlash(filepath.Join(folder, "data", plainName(id)))}
		for key, option := range s.manifest.Get("userConfig").ForEach {
			chosen := settings[0].Get("pluginConfigs." + gjson.Escape(id) + ".options." + gjson.Escape(key.Str))
			s.vars["user_config."+key.Str] = cmp.Or(chosen.String(), option.Get("default").String())
		}
		plugins = append(plugins, s)
	}
	return plugins
}

// The variables that name a plugin's folders.
const pluginRoot, pluginData = "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"

// expand fills in a plugin's variables. Claude Code would give them the folders of our copy.
func (s source) expand(text string) string {
	for _, name := range slices.Sorted(maps.Keys(s.vars)) {
		text = strings.ReplaceAll(text, "${"+name+"}", s.vars[name])
	}
	return text
}

// places returns where a source keeps one kind of thing: where its manifest says, or else in the usual place.
func (s source) places(key, usual string) (paths []string) {
	for _, declared := range s.manifest.Get(key).Array() {
		if declared.Type == gjson.String && filepath.IsLocal(declared.Str) {
			paths = append(paths, filepath.Join(s.root, declared.Str))
		}
	}
	if paths == nil {
		return []string{filepath.Join(s.root, usual)}
	}
	return paths
}

var notInName = regexp.MustCompile(`[^\pL\pN_-]`)

// plainName makes a name fit for a file and for a plugin.
func plainName(name string) string { return notInName.ReplaceAllString(name, "-") }
