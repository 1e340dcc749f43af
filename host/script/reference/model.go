// Package reference turns the declared Lua API into editor stubs and a Markdown reference, and finds gaps in its prose.
package reference

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"bridge/host/script"
)

// module, entry and value are the API in Lua's terms, ready to print.
type module struct {
	name, doc          string // such as "bridge.text"
	functions, classes []*entry
}

// entry is a function, a class or an alias, whether it is declared in Go or in Lua.
type entry struct {
	name, doc string
	is        string   // what an alias stands for, or a class's parents
	title     string   // its heading, if that is more than its name
	values    []value  // its parameters or fields
	results   []value  // of a function
	methods   []*entry // of a class
	marks     string   // follows a host function's summary in the reference
	fallible  bool
}

type value struct {
	name, luaType, doc string
	optional           bool
}

// direction tells what Lua gives from what it receives: a duration may be given as text, but comes back as a number.
type direction bool

const (
	given    direction = true
	received direction = false
)

// describer names each struct once. Names come from DeclareClass or else from the struct's first use, and never from
// Go, so that renaming a Go type changes nothing for scripts.
type describer struct {
	declared map[reflect.Type]*entry
	classes  map[reflect.Type]*entry
	taken    map[string]bool
	current  *module
	problems []string
}

func describe(api *script.API) (modules []module, problems []string) {
	d := describer{declared: map[reflect.Type]*entry{}, classes: map[reflect.Type]*entry{}, taken: map[string]bool{}}
	for _, m := range api.Modules() {
		for _, c := range m.Classes {
			d.declared[c.Type] = &entry{name: d.claim("bridge." + c.Name), doc: d.prose("bridge."+c.Name, c.Doc)}
		}
	}
	for _, m := range api.Modules() {
		name := d.claim("bridge." + d.identifier("bridge", m.Name))
		d.current = &module{name: name, doc: d.prose(name, m.Doc)}
		for _, f := range m.Funcs {
			d.current.functions = append(d.current.functions, d.function(f))
		}
		for _, c := range m.Classes {
			d.class(c.Type, "", "", received)
		}
		modules = append(modules, *d.current)
	}
	return modules, d.problems
}

func (d *describer) function(f script.Func) *entry {
	name := d.claim(d.current.name + "." + d.identifier(d.current.name, f.Name))
	stem := d.current.name + "." + camel(f.Name)
	prose, returns := paragraphs(d.prose(name, f.Doc)), ""
	if i := 1 + slices.IndexFunc(prose[1:], func(p string) bool { return strings.HasPrefix(p, "Returns ") }); i > 0 {
		returns = capital(strings.TrimPrefix(prose[i], "Returns "))
		prose = slices.Delete(prose, i, i+1)
	}
	out := &entry{name: name, doc: strings.Join(prose, "\n\n"), fallible: f.Fallible, values: d.values(f.Args, name, stem, given)}
	for _, param := range out.values {
		d.identifier(name, param.name)
	}
	out.title = out.signature("?")
	if out.marks = map[script.Kind]string{script.Pure: " *Anywhere.*", script.Waits: " *Waits.*"}[f.Kind]; f.Fallible {
		out.marks += " *May fail.*"
	}
	if f.Result != reflect.TypeFor[script.None]() {
		out.results = []value{{
			name: "result", doc: returns, optional: f.Result.Kind() == reflect.Pointer,
			luaType: d.luaType(f.Result, name, stem+"Result", received),
		}}
	} else if f.Kind != script.Pure {
		out.results = []value{{name: "ok", luaType: "true", doc: returns}}
	}
	return out
}

// values describes the fields of a struct that belongs to owner. stem starts the names of classes found in them.
func (d *describer) values(t reflect.Type, owner, stem string, dir direction) []value {
	var values []value
	for _, f := range script.Fields(t) {
		where := owner + ": " + f.Name
		v := value{name: f.Name, optional: f.Optional, doc: strings.Join(strings.Fields(d.prose(where, f.Doc)), " ")}
		v.luaType = d.luaType(f.Type, owner, stem+camel(f.Name), dir)
		if f.Enum != nil {
			v.luaType = `"` + strings.Join(f.Enum, `"|"`) + `"`
			if f.Type.Kind() == reflect.Slice {
				v.luaType = listOf(v.luaType)
			}
		}
		v.luaType = cmp.Or(f.LuaType, v.luaType)
		values = append(values, v)
	}
	for f := range t.Fields() {
		flattened := f.Anonymous && f.Type.Kind() == reflect.Struct
		if f.IsExported() && !flattened && f.Tag.Get("json") == "" {
			d.report("%s: the Go field %s has no json tag; name it, or hide it with \"-\"", owner, f.Name)
		}
	}
	return values
}

func (d *describer) luaType(t reflect.Type, owner, name string, dir direction) string {
	switch t {
	case reflect.TypeFor[script.Duration]():
		if dir == given {
			return "bridge.Duration"
		}
		return "number"
	case reflect.TypeFor[time.Time]():
		return "number"
	case reflect.TypeFor[script.Callback]():
		return "function"
	case reflect.TypeFor[json.RawMessage](), reflect.TypeFor[any]():
		return "any"
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return "string"
	case t.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanInt() || zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	case t.Kind() == reflect.Pointer:
		return d.luaType(t.Elem(), owner, name, dir)
	case t.Kind() == reflect.Slice:
		return listOf(d.luaType(t.Elem(), owner, name, dir))
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return "table<string, " + d.luaType(t.Elem(), owner, name, dir) + ">"
	case t.Kind() == reflect.Struct:
		return d.class(t, owner, name, dir).name
	}
	d.report("%s: the Go type %s has no form in Lua", owner, t)
	return "unknown"
}

func (d *describer) class(t reflect.Type, owner, name string, dir direction) *entry {
	if c := d.classes[t]; c != nil {
		return c
	}
	c := d.declared[t]
	if c == nil {
		c = &entry{name: d.claim(name), doc: "A table used by `" + owner + "`."}
	}
	d.classes[t] = c // before the fields, which may lead back here
	d.current.classes = append(d.current.classes, c)
	c.values = d.values(t, c.name, c.name, dir)
	return c
}

func (d *describer) report(format string, args ...any) {
	d.problems = append(d.problems, fmt.Sprintf(format, args...))
}

func (d *describer) claim(name string) string {
	if d.taken[name] {
		d.report("%s is declared twice", name)
	}
	d.taken[name] = true
	return name
}

func (d *describer) prose(where, doc string) string {
	if strings.TrimSpace(doc) == "" {
		d.report("%s has no prose", where)
	}
	return doc
}

func (d *describer) identifier(owner, name string) string {
	const keywords = "and break do else elseif end false for function goto if in local nil not or repeat return " +
		"then true until while"
	if name == "" || slices.Contains(strings.Fields(keywords), name) {
		d.report("%s: %q cannot be a name in Lua", owner, name)
	}
	return name
}

// Lint returns one line for each module, function, parameter, class or field that lacks prose or a usable name or type.
func Lint(api *script.API) []string {
	_, problems := describe(api)
	return problems
}

// signature returns a function's name and parameters, with mark after each optional one.
func (e *entry) signature(mark string) string {
	names := make([]string, len(e.values))
	for i, param := range e.values {
		names[i] = param.marked(mark)
	}
	return e.name + "(" + strings.Join(names, ", ") + ")"
}

func (v value) marked(mark string) string {
	if v.optional {
		return v.name + mark
	}
	return v.name
}

// paragraphs splits doc at blank lines. Each paragraph becomes one line, except a fenced example or a list.
func paragraphs(doc string) []string {
	var out []string
	for paragraph := range strings.SplitSeq(strings.TrimSpace(doc), "\n\n") {
		if !strings.HasPrefix(paragraph, "```") {
			items := strings.Split(paragraph, "\n- ")
			for i, item := range items {
				items[i] = strings.Join(strings.Fields(item), " ")
			}
			paragraph = strings.Join(items, "\n- ")
		}
		out = append(out, paragraph)
	}
	return out
}

func listOf(luaType string) string {
	if strings.Contains(luaType, "|") {
		return "(" + luaType + ")[]"
	}
	return luaType + "[]"
}

func capital(word string) string {
	first := min(1, len(word))
	return strings.ToUpper(word[:first]) + word[first:]
}

func camel(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = capital(word)
	}
	return strings.Join(words, "")
}
