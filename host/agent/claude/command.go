package claude

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// plainCall matches the one shape of shell command that may run unasked: `bridge`, a subcommand and literal
// arguments, with nothing that a shell would expand, redirect or chain. A quoted here-document may follow.
var plainCall = sync.OnceValue(func() *regexp.Regexp {
	const (
		quoted  = `'[^']*'|\\'|"(?:[^"$\\\x60]|\\.)*"`
		literal = `[\pL\pN_@%+:,./-]|` + quoted
		word    = `(?:` + literal + `)(?:=|` + literal + `)*` // zsh expands a leading "="
		heredoc = `<< ?(?:'(\w+)'|"(\w+)") *\n((?s).*)`
	)
	return regexp.MustCompile(`^bridge +([a-z]+)(?: +` + word + `)*(?: +2>&1)?(?: +` + heredoc + `)?$`)
})

// bridgeCall returns the subcommand if command is nothing but one plain call of `bridge`, else "".
func bridgeCall(command string) string {
	match := plainCall().FindStringSubmatch(strings.Trim(command, " \n"))
	if match == nil || strings.ContainsAny(command, "\x00\x01\x7f\r") { // shells drop these, which could form a delimiter
		return ""
	}
	if delimiter := match[2] + match[3]; delimiter != "" {
		// Whatever followed the delimiter's first line would run as a command.
		if lines := strings.Split(match[4], "\n"); slices.Index(lines, delimiter) != len(lines)-1 {
			return ""
		}
	}
	return match[1]
}

// arguments returns the words of a plain call, without their quotes or the name of a --flag=.
func arguments(command string) []string {
	words := regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|[^\s'"])+`).FindAllString(command, -1)
	syntax := regexp.MustCompile(`^--\w+=|'([^']*)'|"([^"]*)"|\\(.)`)
	for i, word := range words {
		words[i] = syntax.ReplaceAllString(word, "$1$2$3")
	}
	return words
}
