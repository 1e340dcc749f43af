package reference

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"bridge/host/script"
)

const filterPrefix = "bridge.filter."

// Library is the part of the API that is written in Lua, as its annotations describe it.
type Library struct {
	functions []*entry
	types     map[string]*entry
}

// Read gathers the functions that are added to `bridge` in the Lua files of some folders, and every class and alias.
func Read(folders ...fs.FS) (*Library, error) {
	l := &Library{types: map[string]*entry{}}
	for _, folder := range folders {
		for _, name := range script.Embedded(folder) {
			text, err := fs.ReadFile(folder, name)
			if err != nil {
				return nil, err
			}
			l.read(string(text))
		}
	}
	slices.SortFunc(l.functions, func(a, b *entry) int { return strings.Compare(a.name, b.name) })
	return l, nil
}

// read takes each block of --- comments with the line that follows it.
func (l *Library) read(source string) {
	blocks := regexp.MustCompile(`(?m)((?:^---.*\n)*)^(?:function (\w+)([.:][\w.]+)(\(.*\))|local (\w+) = .*|.*)$`)
	locals := map[string]*entry{} // the classes that local tables stand for
	for _, m := range blocks.FindAllStringSubmatch(source, -1) {
		e := parse(m[1])
		switch owner, member, params, local := m[2], m[3], m[4], m[5]; {
		case owner == "bridge":
			e.name, e.title = owner+member, owner+member+params
			l.functions = append(l.functions, e)
		case locals[owner] != nil:
			e.name = "msg:" + member[1:]
			e.title = e.name + strings.NewReplacer("(self, ", "(", "(self)", "()").Replace(params)
			locals[owner].methods = append(locals[owner].methods, e)
		case e.name == "":
		case l.types[e.name] != nil: // a class may be added to anywhere
			l.types[e.name].values = append(l.types[e.name].values, e.values...)
		default:
			if l.types[e.name] = e; e.name == "bridge.Replies" {
				locals[local] = e
			}
		}
	}
}

func parse(block string) *entry {
	e := &entry{}
	for line := range strings.Lines(block) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "---"))
		tag, rest, _ := strings.Cut(line, " ")
		name, after, _ := strings.Cut(rest, " ")
		switch tag {
		case "@class", "@alias":
			e.name, e.is = strings.TrimSuffix(name, ":"), after
			if point, ok := strings.CutPrefix(e.name, filterPrefix); ok {
				e.title = `on = "` + point + `"`
			}
		case "@param", "@field":
			v := value{name: strings.TrimSuffix(name, "?"), optional: strings.HasSuffix(name, "?")}
			v.luaType, v.doc = cutType(after)
			e.values = append(e.values, v)
		case "@return":
			var v value
			v.luaType, after = cutType(rest)
			v.name, v.doc, _ = strings.Cut(after, " ")
			if v.name == "" || strings.ToLower(v.name) != v.name { // prose, and no name
				v.name, v.doc = "result", after
			}
			e.results = append(e.results, v)
		default:
			if !strings.HasPrefix(tag, "@") {
				e.doc += line + "\n"
			}
		}
	}
	return e
}

// cutType splits a type from the prose behind it.
func cutType(text string) (luaType, doc string) {
	if luaType, doc, marked := strings.Cut(text, " # "); marked {
		return luaType, doc
	}
	depth := 0
	for i, c := range text {
		switch {
		case strings.ContainsRune("({<", c):
			depth++
		case strings.ContainsRune(")}>", c):
			depth--
		case c == ' ' && depth == 0 && i > 0 && text[i-1] != ':' && text[i-1] != ',':
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// Filters returns the sorted names of the filter points that are described.
func (l *Library) Filters() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(l.types)) {
		if point, ok := strings.CutPrefix(name, filterPrefix); ok {
			names = append(names, point)
		}
	}
	return names
}

// Lint returns a line for each function or filter point without prose.
func (l *Library) Lint() (problems []string) {
	entries := slices.Clone(l.functions)
	for _, point := range l.Filters() {
		entries = append(entries, l.types[filterPrefix+point])
	}
	for _, e := range entries {
		if strings.TrimSpace(e.doc) == "" {
			problems = append(problems, e.name+" has no prose: put a --- comment above it")
		}
	}
	return problems
}

// blocks returns the reference of the functions and filters, and of the classes that those mention.
func (l *Library) blocks() []string {
	blocks := []string{"## bridge", "What scripts declare, and the helpers that are written in Lua."}
	for _, f := range l.functions {
		blocks = append(blocks, f.markdown())
	}
	filters := []string{"## Filters", "Where `bridge.filter` can step in, and the value that its `run` gets."}
	for _, point := range l.Filters() {
		filters = append(filters, l.types[filterPrefix+point].markdown())
	}
	mention := regexp.MustCompile(`bridge\.[\w.]*\w`)
	shown := map[string]bool{}
	for pending := slices.Concat(blocks, filters); len(pending) > 0; pending = pending[1:] {
		for _, name := range mention.FindAllString(pending[0], -1) {
			if e := l.types[name]; e != nil && !shown[name] && !strings.HasPrefix(name, filterPrefix) {
				shown[name], pending = true, append(pending, e.markdown())
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		blocks = append(blocks, l.types[name].markdown())
	}
	return append(blocks, filters...)
}
