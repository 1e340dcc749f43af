package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"bridge/host/sys/secret"
)

// Commands returns the words of each command in a shell line, wherever it stands. plain reports that the line is no more
// than those: literal words, joined by pipes and lists, with no output to a file.
func Commands(line string) (commands [][]string, plain bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return [][]string{strings.Fields(line)}, false
	}
	plain = !strings.ContainsAny(line, "\x00\x01\x7f\r") // shells drop these
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.File, *syntax.BinaryCmd, *syntax.Word:
		case *syntax.Stmt:
			plain = plain && !n.Background && !n.Coprocess
		case *syntax.CallExpr:
			commands = append(commands, words(n))
		case *syntax.Redirect:
			target := n.Word.Lit()
			plain = plain && (n.Op == syntax.DplOut && (target == "1" || target == "2") || n.Op == syntax.RdrOut && target == "/dev/null")
		case *syntax.Lit:
			plain = plain && !strings.ContainsAny(n.Value, "*?[{~") && !strings.HasPrefix(n.Value, "=") // zsh expands that
		case *syntax.SglQuoted:
			plain = plain && !n.Dollar
		case *syntax.DblQuoted:
			if !n.Dollar && !slices.ContainsFunc(n.Parts, func(part syntax.WordPart) bool { _, ok := part.(*syntax.Lit); return !ok }) {
				return false
			}
			plain = false
		default:
			plain = false
		}
		return true
	})
	return commands, plain && len(commands) > 0
}

// maxFields is how far braces are expanded. A short word such as {1..9999}{1..9999} would take seconds.
const maxFields = 1000

func words(call *syntax.CallExpr) (all []string) {
	for _, word := range call.Args {
		var fields []string
		for field, err := range expand.FieldsSeq(nil, word) { // it runs nothing, and a word that would has no value
			if err != nil || len(fields) == maxFields {
				break
			}
			fields = append(fields, field)
		}
		all = append(all, strings.Join(fields, " "))
	}
	return all
}

// The programs that are granted together with any arguments: some by their name, and some by their subcommand.
var (
	checkers = strings.Fields("ls pwd pytest tsc jest vitest eslint ruff mypy rspec phpunit")
	managers = strings.Fields("git npm pnpm yarn bun deno npx go cargo make just dotnet mvn gradle ./gradlew mix bundle rake composer uv poetry swift")
)

// CommandGrant returns the grants to offer for plain commands, one a line.
func CommandGrant(commands [][]string) string {
	var scopes []string
	for _, words := range commands {
		length := 1
		if slices.Contains(managers, words[0]) {
			if length = 2; len(words) > 1 && slices.Contains(strings.Fields("run exec x dlx tool"), words[1]) {
				length = 3
			}
		}
		scope := joinWords(words[:min(length, len(words))]) + " *"
		open := len(words) >= length && !strings.HasPrefix(words[length-1], "-") && (length > 1 || slices.Contains(checkers, words[0]))
		if !open || !coversCommand(scope, words) {
			scope = joinWords(words)
		}
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return strings.Join(scopes, "\n")
}

func joinWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(word, syntax.LangBash) // fails only for a null byte, which no plain line has
	}
	return strings.Join(quoted, " ")
}

// coversCommand compares words, never text. Further arguments may not lead out of the folder, or name a program to run.
func coversCommand(scope string, words []string) bool {
	prefix, open := strings.CutSuffix(scope, " *")
	granted, _ := Commands(prefix)
	if len(granted) != 1 || len(granted[0]) == 0 || len(words) < len(granted[0]) || !slices.Equal(words[:len(granted[0])], granted[0]) {
		return false
	}
	return !slices.ContainsFunc(words[len(granted[0]):], func(word string) bool {
		flag, value, _ := strings.Cut(word, "=")
		runs := strings.HasPrefix(flag, "-") && slices.ContainsFunc(strings.Fields("exec output shell -pack pager eval require options"),
			func(part string) bool { return strings.Contains(flag, part) })
		return !open || runs || leadsOut(flag) || leadsOut(value)
	})
}

func leadsOut(word string) bool {
	if len(word) > 2 && word[0] == '-' && word[1] != '-' {
		word = word[2:] // as in -C/tmp
	}
	word = strings.ReplaceAll(word, `\`, "/")
	return filepath.IsAbs(word) || strings.HasPrefix(word, "/") || strings.HasPrefix(word, "~") || slices.Contains(strings.Split(word, "/"), "..") ||
		slices.ContainsFunc(strings.Split(word, ":"), secret.Is)
}
