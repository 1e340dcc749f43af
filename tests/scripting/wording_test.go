package scripting_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// shippedCode returns the lines of each shipped script that is no test or stub, without comment lines.
func shippedCode(t *testing.T) map[string]string {
	root, code := os.DirFS("../.."), map[string]string{}
	comment := regexp.MustCompile(`(?m)^\s*--.*|\s-- .*`)
	for _, pattern := range []string{"lua/*.lua", "lua/*/*.lua", "lua/*/*/*.lua", "stdlib/*.lua"} {
		names, _ := fs.Glob(root, pattern)
		for _, name := range names {
			source, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			} else if !strings.HasSuffix(name, "_test.lua") {
				code[name] = comment.ReplaceAllString(string(source), "")
			}
		}
	}
	return code
}

func TestNoScriptHasASentenceOfItsOwn(t *testing.T) {
	literal := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	unsaid := regexp.MustCompile(`(?:\berror|bridge\.log\.\w+)\(.*`) // for a script's author, and for the log
	prose := regexp.MustCompile(`[A-Za-z]{2} [A-Za-z]{2}|^.[A-Z][a-z]+[.!?:]? ?.$|[a-z]{2} .$|^. [a-z]{2}`)
	for name, code := range shippedCode(t) {
		if !strings.HasPrefix(name, "lua/") || slices.Contains([]string{"lua/words.lua", "lua/prompts.lua", "lua/settings.lua"}, name) {
			continue
		}
		for line := range strings.Lines(code) {
			for _, text := range literal.FindAllString(unsaid.ReplaceAllString(line, ""), -1) {
				if prose.MatchString(text) && text != `"remind me "` {
					t.Errorf("%s: %s belongs in words.lua or prompts.lua", name, text)
				}
			}
		}
	}
}

func TestEveryWordAndPromptIsUsedAndExists(t *testing.T) {
	code := shippedCode(t)
	entries := map[string]string{"word": code["lua/words.lua"], "prompt": code["lua/prompts.lua"]}
	delete(code, "lua/words.lua")
	delete(code, "lua/prompts.lua")
	var all string
	for _, source := range code {
		all += source
	}
	// A name may be put together from a prefix and a code, or from a command's name.
	prefixes := regexp.MustCompile(`"\^?(\w+_)(?:" \.\.|\(\.\+\)")`).FindAllStringSubmatch(all, -1)
	for kind, source := range entries {
		exists := map[string]bool{}
		for _, entry := range regexp.MustCompile(`(?m)^  (\w+) = `).FindAllStringSubmatch(source, -1) {
			name := entry[1]
			exists[name] = true
			if !strings.Contains(all, `"`+name+`"`) && !slices.ContainsFunc(prefixes, func(p []string) bool { return strings.HasPrefix(name, p[1]) }) {
				t.Errorf("nothing uses the %s %s", kind, name)
			}
		}
		for _, use := range regexp.MustCompile(`bridge\.`+kind+`\("(\w+)"[,)]`).FindAllStringSubmatch(all, -1) {
			if !exists[use[1]] {
				t.Errorf("there is no %s %s", kind, use[1])
			}
		}
	}
}

// Nobody can reword the text of an error, so it must not pass for part of a sentence.
func TestWordsShowAnErrorAsCode(t *testing.T) {
	for line := range strings.Lines(shippedCode(t)["lua/words.lua"]) {
		if strings.Contains(line, "{error}") {
			t.Errorf("use {error:code} or {error:block} in %s", line)
		}
	}
}
