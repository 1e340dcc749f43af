package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/joho/godotenv"
)

// assignment is a line of .env taken apart. Save keeps its export word and its comment.
type assignment struct{ export, key, value, comment string }

const space = `[\s\x{A0}]`

var assignmentPattern = regexp.MustCompile(`^((?i:export|set)` + space + `+|(?i:\$env:))?([A-Za-z_][\w.]*)` + space + `*(?:=|:\s)` +
	`(` + space + `*(?:"[^"]*"|'[^']*'|[“„][^”“]*[”“]|‘[^’]*’)|.*?)(` + space + `+#.*)?$`)

// padding is what editors and chat apps leave unseen around text.
func padding(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func splitLine(line string) (assignment, bool) {
	m := assignmentPattern.FindStringSubmatch(strings.TrimFunc(line, padding))
	if m == nil {
		return assignment{}, false
	}
	return assignment{export: m[1], key: m[2], value: strings.TrimFunc(m[3], padding), comment: m[4]}, true
}

// parseLine returns a line's key and value, or no key for a comment or a blank line. Lines are parsed one by one so
// that an error can give a number and a key where godotenv's would quote the rest of the file.
func parseLine(line string) (key, value string, err error) {
	if line = strings.TrimFunc(line, padding); line == "" || line[0] == '#' {
		return "", "", nil
	}
	a, ok := splitLine(line)
	if !ok {
		return "", "", errors.New("expected KEY=value, or # before a comment")
	}
	if value, err = unquote(a.value); err != nil {
		return "", "", fmt.Errorf("%s %w", Redact(a.key), err)
	}
	return a.key, value, nil
}

// unquote returns the text that a value stands for. Nothing in it is expanded or unescaped.
func unquote(raw string) (string, error) {
	first, size := utf8.DecodeRuneInString(raw)
	last, lastSize := utf8.DecodeLastRuneInString(raw[size:])
	switch {
	case !utf8.ValidString(raw):
		return "", errors.New("has characters that are not UTF-8; save the file as UTF-8")
	case first == '"' && strings.Contains(raw, `\`):
		return "", errors.New("has a backslash inside double quotes, which could be an escape or part of a path; " +
			"use single quotes or none")
	case strings.ContainsRune("“„‘", first) && strings.ContainsRune(`”“’"'`, last):
		return raw[size : len(raw)-lastSize], nil
	}
	// godotenv would expand $ and act on backslashes, so it sees stand-ins. Text that gets here has no NUL.
	values, err := godotenv.Unmarshal("K=" + strings.NewReplacer("$", "\x00d", `\`, "\x00b").Replace(raw))
	if quoted := strings.ContainsRune(`"'“„‘`, first); err != nil || len(values) != 1 || quoted && last != first {
		return "", errors.New("has a quote that is not closed on its line, or text after the closing quote")
	}
	return strings.NewReplacer("\x00d", "$", "\x00b", `\`).Replace(values["K"]), nil
}

// formatLine returns the plainest line that reads back as key and value.
func formatLine(key, value string) (string, error) {
	quotes := []string{"", "'", `"`}
	if strings.ContainsAny(value, " #$\\;&'\"") {
		quotes = []string{"'", `"`, ""} // Quoted, it means the same to a shell that sources the file.
	}
	for _, quote := range quotes {
		line := key + "=" + quote + value + quote
		k, v, err := parseLine(line)
		if err == nil && k == key && k != "" && v == value && !strings.ContainsAny(line, "\r\n\x00") {
			return line, nil
		}
	}
	return "", fmt.Errorf("%q cannot be saved as one KEY=value line; remove line breaks and mixed quotes", Redact(key))
}
