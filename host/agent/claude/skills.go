package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"bridge/host/agent"
	"bridge/host/agent/claude/install"
	"bridge/host/sys/files"
)

// Skills, commands and subagents reach Claude Code as the text of plugins that we make. One of a plugin keeps its name,
// PLUGIN:NAME, and any other is NAME:NAME.

// The front matter that is handed on. The rest can bring allow rules, hooks, servers, a mode or a folder to write in.
const (
	skillFields    = "name description when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model effort context agent"
	subagentFields = "description tools disallowedTools model effort maxTurns skills background"
)

// Commands implements agent.Engine.
func (e Engine) Commands(spec agent.Spec) []agent.Command {
	spec.Env = e.Env
	limits, _ := readLimits(spec) // a turn reports broken settings
	return readExtensions(spec, limits).commands
}

// addSkills adds a source's subagents, skills and commands. Of two with one name, the first stays.
func (e *extensions) addSkills(s source, settings []settingsOf) {
	if s.plugin != "" {
		e.lend(s, s.root)
	}
	for _, place := range s.places("agents", "agents") {
		for _, path := range e.markdown(s, place) {
			e.addSubagent(s, path)
		}
	}
	for _, place := range s.places("skills", "skills") {
		dirs := []string{place}
		if !files.Exists(filepath.Join(place, "SKILL.md")) {
			dirs = e.list(s, place)
		}
		for _, dir := range dirs {
			if e.addSkill(s, filepath.Base(dir), filepath.Join(dir, "SKILL.md"), settings) {
				e.lend(s, place)
				e.lend(s, dir) // it may be a link
			}
		}
	}
	for _, place := range s.places("commands", "commands") {
		for _, path := range e.markdown(s, place) {
			name := cmp.Or(strings.TrimPrefix(filepath.ToSlash(path[len(place):]), "/"), filepath.Base(path))
			e.addSkill(s, strings.ReplaceAll(strings.TrimSuffix(name, ".md"), "/", ":"), path, settings)
		}
	}
}

// qualified returns the name by which Claude Code knows one of a source's skills or subagents.
func (s source) qualified(name string) string {
	plugin, rest, nested := strings.Cut(name, ":")
	if s.plugin != "" && (!nested || plugin != s.plugin) {
		plugin, rest = s.plugin, name
	}
	return plainName(plugin) + ":" + plainName(cmp.Or(rest, plugin))
}

func pluginFile(qualified, kind string) string {
	return strings.Replace(qualified, ":", "/"+kind+"/", 1) + ".md"
}

func (e *extensions) addSubagent(s source, path string) {
	fields, body := frontMatter(e.prose(s, path))
	name, _ := fields["name"].(string)
	name = cmp.Or(name, strings.TrimSuffix(filepath.Base(path), ".md"))
	file := pluginFile(s.qualified(name), "agents")
	denied := slices.Contains(e.limits.deny.rules, toolAgent+"("+name+")")
	// Unlike a skill, the project's outranks the owner's.
	if fields["description"] != nil && !denied && (e.plugins[file] == "" || filepath.Dir(s.root) == e.spec.Dir) {
		e.plugins[file] = withFields(fields, subagentFields) + s.expand(body)
		tools := identifier.FindAllString(fmt.Sprint(fields["tools"]), -1)
		has := func(tool string) bool { return slices.Contains(tools, tool) }
		e.searches = e.searches || searchesByShell(e.spec) && !has(toolBash) && (has(toolGrep) || has(toolGlob))
	}
}

// addSkill adds a skill or a command, and reports whether there was one.
func (e *extensions) addSkill(s source, name, path string, settings []settingsOf) bool {
	text, qualified, use := e.prose(s, path), s.qualified(name), ""
	for _, file := range settings {
		use = cmp.Or(file.Get("skillOverrides."+gjson.Escape(name)).Str, use)
	}
	file, dir := pluginFile(qualified, "commands"), files.RealPath(filepath.Dir(path))
	if text == "" || use == "off" || e.plugins[file] != "" || strings.HasPrefix(qualified, ":") {
		return false
	}
	fields, body := frontMatter(text)
	if use == "user-invocable-only" {
		fields["disable-model-invocation"] = true
	}
	if wanted, _ := fields["agent"].(string); e.plugins[pluginFile(s.qualified(wanted), "agents")] != "" {
		fields["agent"] = s.qualified(wanted)
	}
	first, _, _ := strings.Cut(strings.TrimLeft(body, "# \n"), "\n")
	description, _ := fields["description"].(string)
	description = strings.Join(strings.Fields(cmp.Or(description, first)), " ")
	fields["description"] = cmp.Or(description, name)
	_, fields["name"], _ = strings.Cut(qualified, ":") // so that a text can name it without the plugin

	body = s.expand(withoutShell(body, fields["arguments"]))
	if filepath.Base(path) == "SKILL.md" { // it goes as a command, or Claude Code would name our copy's folder as its base
		body = strings.NewReplacer("${CLAUDE_SKILL_DIR}", filepath.ToSlash(dir), "${"+pluginRoot+"}", filepath.ToSlash(dir)).Replace(body)
		body += "\n\nBase directory for this skill: " + dir
	}
	e.plugins[file] = withFields(fields, skillFields) + body + "\n"
	if fmt.Sprint(fields["user-invocable"]) != "false" && s.plugin != serverName && !install.IsOurs(dir) { // ours are for a terminal
		e.addCommand(qualified, description)
	}
	return true
}

var notInWord = regexp.MustCompile(`[^a-z0-9]+`)

// addCommand gives a command the shortest word that is still free.
func (e *extensions) addCommand(qualified, description string) {
	plugin, own, _ := strings.Cut(qualified, ":")
	command := agent.Command{Name: qualified, Description: description}
	if plugin == own {
		command.Name = own
	}
	for _, name := range []string{command.Name, own} {
		word := strings.Trim(notInWord.ReplaceAllString(strings.ToLower(name), "_"), "_")
		if word = word[:min(len(word), 32)]; !slices.ContainsFunc(e.commands, func(c agent.Command) bool { return c.Word == word }) {
			command.Word = word
		}
	}
	e.commands = append(e.commands, command)
}

// message returns what a turn sends, and whether Claude Code may take it for a command.
func (e *extensions) message(in agent.Input) (content any, command bool) {
	if in.Invoke == nil {
		return in.Text, in.Command
	}
	// Any other name could be one of Claude Code's own commands.
	if name := in.Invoke.Name; slices.ContainsFunc(e.commands, func(c agent.Command) bool { return c.Name == name }) {
		return []object{textBlock(in.Text), textBlock(strings.TrimSpace("/" + source{}.qualified(name) + " " + in.Invoke.Arguments))}, true
	}
	return "/" + in.Invoke.Name + " " + in.Invoke.Arguments + "\n\n" + in.Text, false
}

var (
	inlineShell = regexp.MustCompile("(?s)```!(.*?)```|\\B!`([^`]+)`")
	identifier  = regexp.MustCompile(`\w+`)
)

// withoutShell leaves it to the model to run the commands whose output a skill includes, so that they pass the guard.
// Claude Code would splice the arguments into them unquoted.
func withoutShell(body string, named any) string {
	names := []string{"ARGUMENTS", `\d`}
	if named != nil {
		names = append(names, identifier.FindAllString(fmt.Sprint(named), 100)...)
	}
	return inlineShell.ReplaceAllStringFunc(body, func(found string) string {
		match := inlineShell.FindStringSubmatch(found)
		command := regexp.MustCompile(`\\?(\$(?:`+strings.Join(names, "|")+`))`).ReplaceAllString(match[1]+match[2], `\${1}`)
		return "[the output of this command, which you must run first, with any arguments quoted: `" + strings.TrimSpace(command) + "`]"
	})
}

var mention = regexp.MustCompile(`\B@`)

// withoutMentions puts an invisible character before each @path, for a version that may lack the switch for those. In a
// skill or its arguments, that would read the file unasked.
func (p *Process) withoutMentions(text string) string {
	if !p.older {
		return text
	}
	return mention.ReplaceAllString(text, "\u2060@")
}

var fieldStart = regexp.MustCompile(`(?m)^[A-Za-z][\w-]*:`)

// frontMatter splits a Markdown file. Each field is parsed alone, since many files that Claude Code takes are no valid YAML.
func frontMatter(text string) (fields object, body string) {
	head, body, closed := strings.Cut(text, "\n---")
	if fields = (object{}); !strings.HasPrefix(head, "---") || !closed {
		return fields, text
	}
	starts := append(fieldStart.FindAllStringIndex(head, -1), []int{len(head)})
	for i, at := range starts[:len(starts)-1] {
		key, parsed := head[at[0]:at[1]-1], object{}
		if yaml.Unmarshal([]byte(head[at[0]:starts[i+1][0]]), &parsed) != nil || key == "argument-hint" {
			parsed = object{key: strings.TrimSpace(head[at[1]:starts[i+1][0]])}
		}
		fields[key] = parsed[key]
	}
	return fields, strings.TrimSpace(body)
}

// withFields writes front matter with only these keys, one line each, so that no value can pass for another key.
func withFields(fields object, keys string) string {
	text := "---\n"
	for key := range strings.FieldsSeq(keys) {
		if value, err := json.Marshal(fields[key]); err == nil && fields[key] != nil {
			text += key + ": " + strings.ReplaceAll(string(value), "---", "—") + "\n"
		}
	}
	return text + "---\n"
}

func textBlock(text string) object { return object{"type": "text", "text": text} }
