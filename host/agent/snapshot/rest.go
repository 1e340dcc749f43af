package snapshot

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/atomicfile"
)

// An agent rests while none of its tools runs: it thinks, writes its answer or waits for a button. What changes then is the
// owner's work at the desk, so a snapshot is taken at both ends of each rest.

// headStart is how long agent.Unasked work may have run before we hear of it.
const headStart = time.Second

// Tool is the turn's agent.Input.OnTool.
func (r *Recording) Tool(ctx context.Context, id string, runs bool) {
	until, rested, untouched := time.Time{}, len(r.tools) == 0, r.untouched
	if r.untouched = false; runs {
		r.tools[id] = true
	} else {
		delete(r.tools, id)
	}
	if id == agent.Unasked {
		until = time.Now().Add(-headStart)
	}
	var rec recording
	switch rests := len(r.tools) == 0; {
	case rests == rested:
	case rests && untouched:
		if atomicfile.ReadJSON(r.path(), &rec) == nil { // the first snapshot serves
			rec.Rest = rec.Range.From
			_ = atomicfile.WriteJSON(r.path(), rec) // without it, all counts as the agent's
		}
	default:
		err := r.store.look(ctx, func(ctx context.Context, sc scanner, now state) error {
			err := atomicfile.ReadJSON(r.path(), &rec)
			if err == nil {
				err = sc.endRest(ctx, &rec, now, until)
			}
			if rests {
				rec.Rest = now.Tree
			}
			if err == nil {
				err = atomicfile.WriteJSON(r.path(), rec)
			}
			return err
		})
		if err != nil && atomicfile.ReadJSON(r.path(), &rec) == nil { // the tool's changes must not pass for the owner's
			rec.Rest = ""
			_ = atomicfile.WriteJSON(r.path(), rec) // on a disk that takes nothing, the turn's end fails too
		}
	}
}

// endRest takes what has changed during the agent's rest out of its turn, except for files written after a time. The turn
// then counts as having begun with the owner's version. A file that the agent had changed before stays in it, as Later.
func (s scanner) endRest(ctx context.Context, rec *recording, now state, until time.Time) error {
	rest := rec.Rest
	if rec.Rest = ""; rest == "" || rest == now.Tree {
		return nil
	}
	owners, err := s.compare(ctx, rest, now.Tree)
	agents, again := s.compare(ctx, rec.Range.From, rest)
	if err = errors.Join(err, again); err != nil {
		return err
	}
	touched := map[string]bool{}
	for _, c := range agents {
		touched[c.name] = true
	}
	var entries []string
	for _, c := range owners {
		switch info := s.lstat(c.name); {
		case info != nil && !until.IsZero() && info.ModTime().After(until):
		case !touched[c.name]:
			entries = append(entries, cmp.Or(c.to, "0 "+emptyFile)+"\t"+c.name) // the mode 0 removes it
		case !slices.Contains(rec.Later, c.name):
			rec.Later = append(rec.Later, c.name)
		}
	}
	rec.Range.From, err = s.amend(ctx, rec.Range.From, entries)
	return err
}

// amend returns a tree with some entries changed.
func (s scanner) amend(ctx context.Context, tree string, entries []string) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	g := s.With(nil, "GIT_INDEX_FILE="+s.path("scratch/index"))
	err := os.MkdirAll(s.path("scratch"), 0o700) // the next snapshot removes it
	if err == nil {
		_, err = g.Run(ctx, "read-tree", tree)
	}
	if err == nil {
		_, err = g.Feed(ctx, entries, "update-index", "--add", "--replace", "-z", "--index-info")
	}
	if err != nil {
		return "", err
	}
	return g.Run(ctx, "write-tree")
}
