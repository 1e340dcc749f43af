package api

import (
	"cmp"
	"os"
	"strings"

	"bridge/host/agent/diff"
	"bridge/host/script"
	"bridge/host/sys/files"
)

// maxDiffText is the most of one file's hunks that a script gets, in bytes.
const maxDiffText = 1 << 20

type rangeArg struct {
	Range diff.Range `json:"range" doc:"What to compare."`
}

var diffModule = module("diff",
	"The difference between two commits or trees. No external diff, textconv or pager runs, and a secret file is only named.\n\n"+
		"The codes of failure are no_repository, no_file and git_failed. The shipped module features.builds.diff shows one in the chat.",
	script.DeclareClass[diff.Range]("DiffRange", "Two trees in one repository."),
	script.DeclareClass[diff.Listing]("DiffListing", "The totals of a change, with some of its files."),
	script.DeclareClass[diff.File]("DiffFile", "One changed file."),
	declare("files", script.Waits, "Lists the changed files.\n\nReturns some of them, and the totals of all.", listDiff),
	declare("text", script.Waits, "Reads one file's hunks, with tabs as spaces and hidden characters spelled out.\n\n"+
		"Returns their first MiB. A binary, secret or merely renamed file has none.", readDiffText),
	declare("patch", script.Waits, "Writes the patch.\n\nReturns the path of a new file, for the caller to remove.",
		func(c call, a rangeArg) (string, error) { return c.writePatch(a.Range) }),
	declare("page", script.Waits, "Writes one self-contained HTML page with highlighting, for a phone.\n\n"+
		"Returns the path of a new file, for the caller to remove.", writeDiffPage),
)

func listDiff(c call, a struct {
	rangeArg
	Options struct {
		Skip  int `json:"skip,omitempty" doc:"How many files to pass over."`
		Limit int `json:"limit,omitempty" doc:"How many to list. By default 200."`
	} `json:"options,omitempty" doc:"Which files."`
}) (listing diff.Listing, err error) {
	if a.Range.Dir, err = c.absPath(a.Range.Dir); err == nil {
		listing, err = a.Range.List(c.Ctx, a.Options.Skip, cmp.Or(a.Options.Limit, 200))
	}
	return listing, worktreeFailure(err)
}

// readDiff may read a git folder in the bridge's state, since only changes to a project's files come out of it.
func (c call) readDiff(r diff.Range, number int) (list []diff.File, err error) {
	if r.Dir, err = c.absPath(r.Dir); err == nil {
		list, err = r.Read(c.Ctx, number)
	}
	for i := range list {
		list[i].Patch = c.Config.Redact(list[i].Patch)
	}
	return list, worktreeFailure(err)
}

func readDiffText(c call, a struct {
	rangeArg
	Number int `json:"number" doc:"The file's number."`
}) (string, error) {
	if a.Number < 1 {
		return "", script.Misuse("number must be that of a file, from 1")
	}
	list, err := c.readDiff(a.Range, a.Number)
	if err != nil || len(list) == 0 {
		return "", err
	}
	list[0].Patch = list[0].Patch[:min(len(list[0].Patch), maxDiffText)]
	return list[0].Text(), nil
}

func (c call) writePatch(r diff.Range) (string, error) {
	list, err := c.readDiff(r, 0)
	if err != nil {
		return "", err
	}
	var patch strings.Builder
	for _, f := range list {
		patch.WriteString(f.Patch)
	}
	return c.writeMedia("*.diff", patch.String())
}

func writeDiffPage(c call, a struct {
	rangeArg
	Options struct {
		diff.Words
		Number int `json:"number,omitempty" doc:"The number of the one file to show. By default all are."`
	} `json:"options" doc:"What the page says and shows."`
}) (string, error) {
	list, err := c.readDiff(a.Range, a.Options.Number)
	if err != nil {
		return "", err
	}
	return c.writeMedia("*.html", diff.Page(list, a.Options.Words))
}

func (c call) writeMedia(pattern, content string) (string, error) {
	return files.Create(c.Config.Media, pattern, func(file *os.File) error {
		_, err := file.WriteString(content)
		return err
	})
}
