package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/files"
	"bridge/host/sys/sandbox"
)

// What a profile makes of a request is the same for every engine, and is decided here.

// PrivateParts are the parts of the bridge's home that no profile may read or write.
const PrivateParts = ".env lua state logs"

// Readable returns the folders that a session reads unasked, besides its working folder.
func (s Spec) Readable() []string {
	dirs := slices.Concat(s.ReadDirs, s.Lent)
	if s.Profile.Notes && s.Notes != "" {
		dirs = append(dirs, s.Notes)
	}
	if s.Profile.Projects {
		dirs = append(dirs, s.Projects...)
	}
	return dirs
}

// Editing says what the profile makes of a change to a file. configDir holds the owner's settings for the engine.
func (s Spec) Editing(file, configDir string) Leave {
	file = files.RealPath(file)
	rel, own := strings.CutPrefix(file, files.RealPath(s.Dir)+string(filepath.Separator))
	has := func(names []string) bool {
		return slices.ContainsFunc(strings.Split(filepath.ToSlash(strings.ToLower(rel)), "/"), func(name string) bool { return slices.Contains(names, name) })
	}
	configures := has(Configuration) || !own && files.Within(files.RealPath(configDir), file)
	switch {
	case configures && s.Profile.Repository:
		return Never
	case !own:
		return s.Profile.EditsOther
	case configures || has(Starters) || s.isHook(file):
		return min(s.Profile.Edits, Asked)
	}
	return s.Profile.Edits
}

func (s Spec) isHook(file string) bool {
	repository, ok := sandbox.FindRepository(files.RealPath(s.Dir))
	return ok && slices.ContainsFunc(repository.Hooks(), func(hook string) bool { return files.Within(hook, file) })
}

// Decide settles a request that has the given leave: by a grant, by the owner's own allow rules, or by asking.
func (in Input) Decide(ctx context.Context, r Request, leave Leave, allowed []Grant) Decision {
	r.Unasked = leave == Free || leave == Asked && !r.Ruled && in.Grants.Covers(r, allowed)
	d := Decision{Allow: r.Unasked}
	if in.OnRequest != nil && leave != Never && (!r.Unasked || in.Screen) {
		if d = in.OnRequest(ctx, r); ctx.Err() == nil {
			in.Grants.Add(r, d)
		}
	}
	d.Message = cmp.Or(d.Message, in.Denial)
	return d
}
