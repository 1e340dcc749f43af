package builds

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bridge/host/sys/files"
)

const maxCommands, maxCommand, maxMessage = 100, 200, 8000

// cutMessage takes the commit's message out of an agent's report, where it is the last code block of the kind "commit".
func cutMessage(report string) (rest, message string) {
	block := regexp.MustCompile("(?ms)^```+commit[ \t]*\r?\n(.*?)^```+[ \t\r]*$")
	for _, match := range block.FindAllStringSubmatch(report, -1) {
		message = strings.TrimSpace(strings.ReplaceAll(match[1], "\r", ""))
	}
	if message == "" || len(message) > maxMessage {
		return report, ""
	}
	if subject, body, found := strings.Cut(message, "\n"); found {
		message = subject + "\n\n" + strings.TrimLeft(body, "\n")
	}
	return strings.TrimSpace(block.ReplaceAllString(report, "")), message
}

// noteCommands adds the simple commands of a shell line that ran in dir. They lose their pipes, which would hide their
// exit status, and keep the folder that the line has changed to and the environment that it has activated.
func (f *Findings) noteCommands(line, dir string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return
	}
	at, activate := dir, ""
	fromTop := func(path string) string {
		rel, _ := filepath.Rel(dir, path) // what lies outside is dropped
		quoted, _ := syntax.Quote(filepath.ToSlash(rel), syntax.LangPOSIX)
		return quoted
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		command := line[call.Pos().Offset():call.End().Offset()]
		if target, ok := strings.CutPrefix(command, "cd "); ok {
			at = files.Resolve(at, strings.Trim(target, ` "'`))
			return false
		}
		if name := call.Args[0].Lit(); len(call.Args) == 2 && (name == "source" || name == ".") {
			if script := files.Resolve(at, call.Args[1].Lit()); script != at && files.Within(dir, script) {
				activate = ". ./" + fromTop(script) + " && "
			}
			return false
		}
		if rel := fromTop(at); rel != "." {
			command = "cd " + rel + " && " + command
		}
		command = activate + command
		if files.Within(dir, at) && len(command) <= maxCommand && !strings.Contains(command, dir) && !strings.ContainsAny(command, "\n$`") {
			all := append(slices.DeleteFunc(f.Commands, func(known string) bool { return known == command }), command)
			f.Commands = all[max(0, len(all)-maxCommands):]
		}
		return false
	})
}
