package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
	"bridge/host/content/handout"
	"bridge/host/content/search"
	"bridge/host/script"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

type findOptions struct {
	Words    string          `json:"words" doc:"What must all occur, in any case and with any accents. Quotation marks keep words together."`
	Skip     int             `json:"skip,omitempty" doc:"How many hits to pass over."`
	Limit    int             `json:"limit,omitempty" doc:"How many to return, up to 50. By default 10."`
	Patience script.Duration `json:"patience,omitempty" doc:"How long to wait for the index. By default until it is ready."`
}

var searchModule = module("search",
	"Finding notes, conversations and files again. A user finds their own conversations, and the notes if those are theirs or shared.",
	script.DeclareClass[search.Hit]("Hit", "A note, or one exchange of a conversation."),
	script.DeclareClass[search.Results]("Found", "One page of hits."),
	script.DeclareClass[handout.Packed]("Packed", "A file or folder that is ready to send."),
	declare("find", script.Waits, "Searches the notes and past conversations.\n\nReturns the best hits.\n\n"+
		"The code is bad_words for none or over 50, and indexing when patience has run out. The indexing goes on.", findWords),
	declare("open", script.Effect, "Reads a hit.\n\nReturns it with its whole text. The code is gone if it is not there, or not this user's.",
		func(c call, a struct {
			ID string `json:"id" doc:"The hit's id."`
		}) (search.Hit, error) {
			return c.Search.Open(c.Reader(c.Job), a.ID)
		}),
	declare("pack", script.Waits, "Gets a file ready to send, or zips a folder, without anything secret.\n\nReturns the copy.\n\n"+
		"The codes are owner_only, not_found, denied, secret, empty and too_big.", pack),
)

// Reader says what a job's user may find. Without a job it is the owner at the computer.
func (s *Services) Reader(job *inbox.Job) search.Reader {
	if job == nil || job.ByOwner() {
		return search.Reader{User: s.Access.Owner(), Notes: func(string) bool { return true }}
	} else if !job.May(access.Notes) {
		return search.Reader{User: job.Sender()}
	}
	// The notes folder may hold things that are not shared with it.
	notes := files.RealPath(s.Config.NotesDir)
	var closed []string
	for _, path := range append(access.Unshared(s.Config, job.May), s.Config.Media) {
		if path = files.RealPath(path); !files.Within(path, notes) {
			closed = append(closed, path)
		}
	}
	return search.Reader{User: job.Sender(), Notes: func(file string) bool {
		return !slices.ContainsFunc(closed, func(path string) bool { return files.Within(path, file) })
	}}
}

func findWords(c call, a struct {
	Options findOptions `json:"options" doc:"What to look for."`
}) (search.Results, error) {
	o, ctx := a.Options, c.Ctx
	if o.Patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.Patience, fault.New("indexing", "the index is not ready yet"))
		defer cancel()
	}
	return c.Search.Find(ctx, c.Reader(c.Job), o.Words, o.Skip, min(cmp.Or(max(o.Limit, 0), 10), 50))
}

type packArgs struct {
	Paths []string `json:"paths" at:"folder" doc:"The first that exists is taken. A relative one is looked for in the notes, then in the workspace."`
}

func pack(c call, a packArgs) (handout.Packed, error) {
	if !c.Job.ByOwner() {
		return handout.Packed{}, fault.New("owner_only", "only the owner may fetch files")
	}
	for _, path := range a.Paths {
		if computer, packed := files.Computer(path), new(handout.Packed); computer != "" {
			if err := c.forward(computer, "search.pack", &packArgs{[]string{path}}, packed); err == nil {
				return *packed, nil
			} else if fault.Code(err) != "not_found" {
				return handout.Packed{}, err
			}
			continue
		}
		places, err := c.placesOf(path)
		if err != nil {
			return handout.Packed{}, err
		}
		for _, place := range places {
			if _, err := os.Lstat(place); os.IsPermission(err) {
				return handout.Packed{}, fsFailure(err)
			} else if err == nil {
				dir := filepath.Join(c.Files, rand.Text())
				packed, err := handout.Pack(c.Ctx, c.Config, place, dir)
				context.AfterFunc(c.Job.Context(), func() { _ = os.RemoveAll(dir) }) // whatever is left goes at the next start
				return packed, fsFailure(err)
			}
		}
	}
	return handout.Packed{}, fault.New("not_found", "there is no such file or folder")
}

// placesOf lists where a path that the owner typed may lead.
func (e *Env) placesOf(path string) ([]string, error) {
	abs, err := e.absPath(path)
	if err != nil || abs != filepath.Join(e.Config.Workspace, path) {
		return []string{abs}, err
	}
	places := []string{filepath.Join(e.Config.NotesDir, path), abs}
	first, rest, _ := strings.Cut(filepath.ToSlash(path), "/")
	if dir, named := map[string]string{"notes": e.Config.NotesDir, "workspace": e.Config.Workspace}[strings.ToLower(first)]; named {
		places = append(places, filepath.Join(dir, rest))
	}
	return places, nil
}
