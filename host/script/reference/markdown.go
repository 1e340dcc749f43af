package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bridge/host/script"
)

const generated = "<!-- Generated from the API's declarations. Do not edit. -->\n\n"

const forAuthors = "# Lua API\n\n" + generated +
	"What most scripts need. The data of events, and all that the shipped modules are built on, are in " +
	"[the host's API](lua-host.md).\n\n" +
	"- A name followed by `?` is optional.\n" +
	"- A wrong argument raises an error. When the outside world fails, a function that *may fail* returns `nil, message, code`.\n" +
	"- A host function works only in a handler, unless it is marked *anywhere*. One that *waits* lets other messages be handled.\n" +
	"- A time is seconds since 1970.\n" +
	"- `bridge.Duration`: " + durationDoc + "\n" +
	"- Plain data is strings, numbers, booleans, lists and tables with string keys, up to 100 tables deep,\n" +
	"  a million values and 64 MiB of text.\n\n" +
	"| Module | Purpose |\n|---|---|\n" +
	"| [`bridge`](#bridge) | Commands, routes, buttons, questions, agent runs and words. |\n" +
	"| [Filters](#filters) | Steps in the shipped scripts' decisions. |\n"

const forReplacers = "# The host's API\n\n" + generated +
	"The data of events, and what you need to replace a shipped module. Start with the [Lua API](lua-api.md), whose rules hold here.\n\n" +
	"| Module | Purpose |\n|---|---|\n"

// common are the modules on the page for script authors.
var common = strings.Fields("chat store text re json time fs http process log schedule")

// Markdown returns the reference as two pages: one for script authors, and one for those who replace shipped modules.
func Markdown(api *script.API, library *Library) (authors, replacers string) {
	modules, _ := describe(api)
	heads, bodies := map[bool]string{true: forAuthors, false: forReplacers}, map[bool][]string{true: library.blocks()}
	for _, m := range modules {
		page, about := slices.Contains(common, strings.TrimPrefix(m.name, "bridge.")), paragraphs(m.doc)
		heads[page] += fmt.Sprintf("| [`%s`](#%s) | %s |\n", m.name, strings.ReplaceAll(m.name, ".", ""), strings.ReplaceAll(about[0], "|", `\|`))
		blocks := append(append(bodies[page], "## "+m.name), about...)
		for _, e := range slices.Concat(m.functions, m.classes) {
			blocks = append(blocks, e.markdown())
		}
		bodies[page] = blocks
	}
	text := func(page bool) string { return heads[page] + "\n" + strings.Join(bodies[page], "\n\n") + "\n" }
	return text(true), text(false)
}

// markdown is the entry's section of the reference, with those of its methods.
func (e *entry) markdown() string {
	lines := append([]string{"### " + cmp.Or(e.title, e.name)}, paragraphs(e.doc)...)
	lines[1] += e.marks
	if e.is != "" {
		lines = append(lines, "It is a `"+e.is+"`.")
	}
	list := func(start string, v value) {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s `%s` (`%s`): %s", start, v.marked("?"), v.luaType, v.doc), ": "))
	}
	for _, v := range e.values {
		list("-", v)
	}
	for _, v := range e.results {
		if v.luaType != "true" || v.doc != "" {
			list("- Returns", v)
		}
	}
	for _, method := range e.methods {
		lines = append(lines, "\n"+method.markdown())
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
