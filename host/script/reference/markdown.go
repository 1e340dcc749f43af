package reference

import (
	"fmt"
	"strings"

	"bridge/host/script"
)

const introduction = "# Lua API\n\n" +
	"<!-- Generated from the API's declarations. Do not edit. -->\n\n" +
	"These modules are fields of the global table `bridge`.\n\n" +
	"- A name followed by `?` is optional.\n" +
	"- A wrong argument raises an error. When the outside world fails, a function returns `nil, message, code`.\n" +
	"- A time is seconds since 1970.\n" +
	"- `bridge.Duration`: " + durationDoc + "\n" +
	"- Plain data is strings, numbers, booleans, lists and tables with string keys, up to 100 tables deep,\n" +
	"  a million values and 64 MiB of text.\n"

// Markdown returns the reference as one page. Every function has a signature, summary, parameters, returns and notes.
func Markdown(api *script.API, library *Library) string {
	modules, _ := describe(api)
	contents := []string{
		"| [`bridge`](#bridge) | Commands, routes, buttons, questions, agent runs and words. |",
		"| [Filters](#filters) | Steps in the shipped scripts' decisions. |",
	}
	blocks := library.blocks()
	for _, m := range modules {
		about := paragraphs(m.doc)
		contents = append(contents, fmt.Sprintf("| [`%s`](#%s) | %s |",
			m.name, strings.ReplaceAll(m.name, ".", ""), strings.ReplaceAll(about[0], "|", `\|`)))
		blocks = append(append(blocks, "## "+m.name), about...)
		for _, f := range m.functions {
			blocks = append(blocks, functionEntry(f)...)
		}
		for _, c := range m.classes {
			blocks = append(append(blocks, "### "+c.name), paragraphs(c.doc)...)
			blocks = append(blocks, list("Fields", c.fields))
		}
	}
	return introduction + "\n| Module | Purpose |\n|---|---|\n" + strings.Join(contents, "\n") + "\n\n" +
		strings.Join(blocks, "\n\n") + "\n"
}

func functionEntry(f function) []string {
	returns := "nothing."
	if r := f.result; r != nil {
		returns = "`" + r.luaType + "`"
		if r.optional {
			returns += " or `nil`"
		}
		returns = strings.TrimSpace(returns + ". " + r.doc)
	}
	if f.fallible {
		returns += " On failure, `nil, message, code`."
	}
	return append([]string{
		"### " + f.name,
		"`" + f.signature("?") + "`",
		f.summary,
		list("Parameters", f.params),
		"**Returns:** " + returns,
		"**Notes:** " + kindNote(f.kind),
	}, f.notes...)
}

func kindNote(kind script.Kind) string {
	switch kind {
	case script.Pure:
		return "Works anywhere, also while scripts load."
	case script.Waits:
		return "Works only in a handler, and makes it wait."
	}
	return "Works only in a handler."
}

func list(title string, values []value) string {
	if len(values) == 0 {
		return "**" + title + ":** none."
	}
	lines := []string{"**" + title + ":**", ""}
	for _, v := range values {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("- `%s` (`%s`): %s", v.marked("?"), v.luaType, v.doc), ": "))
	}
	return strings.Join(lines, "\n")
}
