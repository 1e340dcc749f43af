package agent

import (
	"slices"
	"strings"
	"testing"
)

// FuzzCommands reads any shell line. The words of a plain one survive being quoted and read again, and the grant offered
// for it covers that line, but no further program and no path outside the folder.
func FuzzCommands(f *testing.F) {
	for _, line := range []string{
		"go test ./... 2>&1 | tail -5", `npm run "a b" && git log --format='%h *' >/dev/null`, `ls a\ b ''`, "echo $(rm x) `y` ${z:=1}", "ls '*'",
		"A=1 make", "cat <<E\n$x\nE", "git 'a\nb' c", "ls \\\n -l # c", "echo {1..9999}{1..9999}{1..9999}", ">/dev/null", "ls \"é\u202e\"", "'if' x", "'a=b' c",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		commands, plain := Commands(line)
		if !plain {
			return
		}
		r, grants := Request{Action: Shell, Commands: commands, Grant: CommandGrant(commands)}, &Grants{}
		grants.Add(r, Decision{Allow: true, Always: true})
		for _, words := range commands {
			if again, _ := Commands(joinWords(words)); len(again) != 1 || !slices.Equal(again[0], words) {
				t.Fatalf("%q is quoted as %s, and read as %q", words, joinWords(words), again)
			}
			for _, other := range [][]string{{"/not/granted"}, append(slices.Clone(words), "/not/granted")} {
				if !strings.Contains(joinWords(slices.Concat(commands...)), "/not/granted") && grants.Covers(Request{Action: Shell, Commands: [][]string{other}}, nil) {
					t.Fatalf("the grant %q covers %q", r.Grant, other)
				}
			}
		}
		if !grants.Covers(r, nil) {
			t.Fatalf("the grant %q does not cover %q", r.Grant, commands)
		}
	})
}
