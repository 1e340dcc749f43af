package worktree

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// filesMark stands for the changed files in a commit's message.
const filesMark = "{files}"

// complete fills in a message that has filesMark, and gives it the manner of most of the latest subjects.
func (w Worktree) complete(ctx context.Context, repo *git, message, from, to string) string {
	if !strings.Contains(message, filesMark) {
		return message
	}
	changed, _ := repo.run(ctx, "diff-tree", "-r", "-z", "--name-only", from, to) // a poorer message must not cost the commit
	subjects, _ := repo.run(ctx, "log", "-20", "--no-merges", "--no-show-signature", "--format=%s", w.Base, "--")
	usually := func(pattern string) bool {
		return 2*len(regexp.MustCompile("(?m)^"+pattern).FindAllString(subjects, -1)) > strings.Count(subjects, "\n")+1
	}
	if letters := []rune(message); usually(`\p{Ll}`) {
		letters[0] = unicode.ToLower(letters[0])
		message = string(letters)
	}
	if usually(`(feat|fix|chore|docs|test|refactor|perf|build|ci|style)(\(.*\))?!?: `) {
		message = "chore: " + message
	}
	return strings.ReplaceAll(message, filesMark, briefly(records(changed)))
}

// briefly names as many files as fit a subject, and counts the rest.
func briefly(paths []string) (names string) {
	for i, file := range paths {
		name := strings.Join(strings.Fields(path.Base(file)), " ")
		if i > 0 && len(names)+len(name) > 45 {
			return fmt.Sprintf("%s (+%d)", names, len(paths)-i)
		}
		names = strings.TrimPrefix(names+", "+name, ", ")
	}
	return names
}
