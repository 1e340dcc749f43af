package lua51

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/tests/tools"

	"github.com/rogpeppe/go-internal/txtar"
)

var (
	update = flag.Bool("update", false, "record what lua5.1 prints for the programs in testdata")
	seed   = flag.Uint64("seed", 1, "seed of the generated programs")
)

func ourOutput(t *testing.T, source string) string {
	t.Helper()
	var out strings.Builder
	s := newState(t, Options{
		Print: func(line string) { out.WriteString(line + "\n") },
		Now:   func() time.Time { return time.Unix(0, 0).UTC() },
	})
	if _, err := eval(t, s, source); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func realOutput(t *testing.T, source string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), tools.Need(t, "lua5.1"), "t.lua")
	cmd.Dir, cmd.Env = t.TempDir(), []string{"TZ=UTC"}
	if err := os.WriteFile(filepath.Join(cmd.Dir, "t.lua"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out[max(len(out)-500, 0):])
	}
	return string(out)
}

// compare reports the first lines that differ.
func compare(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	if len(gotLines) != len(wantLines) {
		t.Errorf("got %d lines, want %d", len(gotLines), len(wantLines))
	}
	for i, shown := 0, 0; i < min(len(gotLines), len(wantLines)) && shown < 8; i++ {
		if gotLines[i] != wantLines[i] {
			t.Errorf("line %d\n got %q\nwant %q", i+1, gotLines[i], wantLines[i])
			shown++
		}
	}
}

func TestPrograms(t *testing.T) {
	const path = "testdata/programs.txtar"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := map[string]string{}
	for _, file := range archive.Files {
		recorded[file.Name] = string(file.Data)
	}
	updated := &txtar.Archive{Comment: archive.Comment}
	for _, file := range archive.Files {
		name, isProgram := strings.CutSuffix(file.Name, ".lua")
		switch source, want := string(file.Data), recorded[name+".out"]; {
		case isProgram && *update:
			updated.Files = append(updated.Files, file, txtar.File{Name: name + ".out", Data: []byte(realOutput(t, source))})
		case isProgram:
			t.Run(name, func(t *testing.T) { compare(t, ourOutput(t, source), want) })
			t.Run(name+" in lua5.1", func(t *testing.T) { compare(t, realOutput(t, source), want) })
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(updated), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// grammar writes random text. A rule is a list of choices, in which <name> stands for another rule.
// Deep down only a rule's first choice is taken, so that one must lead to an end.
type grammar map[string][]string

func (g grammar) write(r *rand.Rand, text string, depth int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "<")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, rest, _ := strings.Cut(after, ">")
		choices := g[name]
		if choices == nil {
			out.WriteString("<")
			text = after
			continue
		}
		choice := choices[0]
		if depth < 6 || !strings.Contains(choice, "<") {
			choice = choices[r.IntN(len(choices))]
		}
		out.WriteString(g.write(r, choice, depth+1))
		text = rest
	}
}

const prelude = `
local function show(v)
  if type(v) == "number" then return v ~= v and "nan" or ("%.10g"):format(v == 0 and 0 or v) end
  return type(v) == "string" and v or type(v) == "boolean" and tostring(v) or type(v)
end
function report(label, ...)
  local words = { label }
  for i = 1, select("#", ...) do words[i + 1] = show((select(i, ...))) end
  print(table.concat(words, " | "))
end
function all(s, p)
  local found = {}
  for a, b in s:gmatch(p) do found[#found + 1] = a .. "/" .. (b or "") end
  return table.concat(found, ",")
end
function id(...) return ... end
function none() end
function case(source) report(source, pcall(assert(loadstring(source, "=case")))) end
`

var grammars = map[string]grammar{
	"patterns": {
		"case":    {`return ("<text>"):find("<pattern>", <init>)`, `return ("<text>"):match("<pattern>")`, `return ("<text>"):gsub("<pattern>", "<with>")`, `return ("<text>"):gsub("<pattern>", id, 2)`, `return all("<text>", "<pattern>")`},
		"text":    {"<c><c><c><c><c><c><c><c>", "<c><c><c>", "<c>", "(<c>(<c>))<c>", "aa  aab b "},
		"c":       {"a", "a", "b", " ", " ", "1", "B", "(", ")", "-", "]", "^", "é", ""},
		"pattern": {"<items>", "<items>", "^<items>", "<items>$", "^<items>$"},
		"items":   {"<item>", "<item><items>", "<item><items>", "(<items>)", "(<items>)<items>"},
		"item":    {"<class>", "<class><times>", "<class><times>", "<class><times>", "<class><times>", "<odd>"},
		"times":   {"*", "+", "-", "?"},
		"class":   {"a", "b", ".", ".", " ", "%a", "%s", "%S", "%d", "%W", "%p", "%u", "%(", "[ab]", "[^a]", "[a-c1]", "[%s%-]", "[]]", "[^]a]", "[a-]", "[%a-z]", "[+-%]]"},
		"odd":     {"()", "%1", "%2", "%b()", "%baa", "%f[%w]", "%f[%W]", "%f[%z]", "$", "^", "(", ")", "[", "%", "%f", "%b", "*", "%0"},
		"init":    {"1", "nil", "2", "-2", "0", "20", "-20", "1, true"},
		"with":    {"x", "", "[%0]", "%1", "%2%1", "%%", "%x"},
	},
	"formats": {
		"case":      {`return ("%<flags><width><precision><integer>"):format(<whole>)`, `return ("%<flags><width><precision><float>"):format(<number>)`, `return ("%<flags><width><precision>s"):format(<text>)`, `return tostring(<number>), tonumber("<number>")`, `return (<text>):sub(<i>, <i>), (<text>):byte(<i>, <i>)`},
		"flags":     {"", "", "<flag>", "<flag><flag>", "<flag><flag><flag>"},
		"flag":      {"-", "+", " ", "#", "0"},
		"width":     {"", "1", "6", "20"},
		"precision": {"", "", ".", ".0", ".1", ".3", ".17"},
		"integer":   {"d", "i", "u", "o", "x", "X"},
		"float":     {"e", "E", "f", "g", "G"},
		"whole":     {"0", "<d>", "-<d><d>", "<d><d><d>.<d>", "-1001234567890", "2^53", "'12'"},
		"number":    {"0", "<d>.<d>", "-<d><d>.<d><d>5", "<d>e<d>", "<d>.<d>e-<d>", "<d><d>e2<d>", "<d>/7", "math.huge", "-math.huge", "0.5", "2.5", "1e5", "1e6"},
		"d":         {"0", "1", "2", "5", "7", "9"},
		"text":      {`""`, `"abc"`, `"héllo wörld"`},
		"i":         {"0", "1", "2", "5", "-1", "-3", "-20", "20"},
	},
	"statements": {
		"case": {`G, H = 8, 9 local u, t, fs = 5, {1, 2, 3, x = 4}, {}
			local function f(a, b, ...) local c, d = 3, nil <block> <block> return a, b, c, d, <list> end
			report("f", f(1, 2, 6, nil, 7)) for _, g in ipairs(fs) do report("g", g()) end
			return u, G, H, t.x, t.y, t[1], t[2]`},
		"block": {"<simple>", "<statement> <statement>", "<statement> <statement> <statement>"},
		"simple": {"<target> = <e>;", "<target>, <target> = <e>, <e>;", "<target>, <target>, <target> = <list>;", "local <name>, <name> = <list>;",
			"fs[#fs + 1] = function() <name> = <name> or <atom> return <name>, <name> end;"},
		"statement": {"<simple>", "<simple>", "<simple>", "if <e> then <block> end", "if <e> then <block> elseif <e> then <block> else <block> end",
			"for <name> = 1, 2 do <block> <exit> end", "for <name>, <name> in ipairs({5, 6}) do <block> <exit> end", "do <block> end",
			"do local n = 0 while n ~= 2 and (<e>) do n = n + 1 <block> <exit> end end", "do local n = 0 repeat n = n + 1 <block> <exit> until n == 2 or <e> end",
			"pcall(function(...) <block> error() end, <list>);"},
		"exit":   {"", "if <e> then <block> break end"},
		"name":   {"a", "b", "c", "d", "u"},
		"target": {"a", "b", "c", "d", "u", "G", "H", "t.x", "t.y", "t[1]", "t[a == 1 and 1 or 2]"},
		"atom":   {"a", "b", "c", "d", "u", "G", "t.x", "t[1]", "nil", "false", "true", "1", "2.5", "'s'"},
		"list":   {"<atom>", "<e>, <list>", "<e>, <e>", "...", "id(<list>)", "none()", "unpack({<list>}, 1, 3)"},
		"e": {"<atom>", "<atom>", "<e> and <e>", "<e> or <e>", "(<e> or <e>)", "(<e> and <e>)", "not <e>", "(<e> == <e>)", "(<e> ~= <e>)", "(<n> <compare> <n>)",
			"<n>", "(id(<list>))", "(...)", "(type(<e>) .. <n> .. 'x')", "({<e>, k = <e>}).k", "select('#', <list>)", "(function(...) return <e> end)(<list>)"},
		"n":       {"(tonumber(<atom>) or 1)", "3", "(<n> + <n>)", "(<n> * <n> % 7)", "(1 - <n>)", "#type(<e>)"},
		"compare": {"< ", "<=", ">", ">="},
	},
}

func TestGeneratedPrograms(t *testing.T) {
	for name, count := range map[string]int{"patterns": 4000, "formats": 3000, "statements": 500} {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(*seed, 0))
			var program strings.Builder
			program.WriteString(prelude)
			for range count {
				source := strings.ReplaceAll(grammars[name].write(r, "<case>", 0), "\n", " ")
				fmt.Fprintf(&program, "case [==[%s]==]\n", source)
			}
			compare(t, ourOutput(t, program.String()), realOutput(t, program.String()))
		})
	}
}
