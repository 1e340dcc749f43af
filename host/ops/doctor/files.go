package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bridge/host/content/capture"
	"bridge/host/content/directives"
	"bridge/host/script/api"
	"bridge/host/script/loader"
	"bridge/host/store"
	"bridge/host/sys/proc"
)

func (e *exam) loadScripts(ctx context.Context) (*loader.Generation, error) {
	shipped, err := loader.Shipped(nil)
	if err != nil {
		return nil, err
	}
	return loader.Load(ctx, shipped, os.DirFS(e.Lua), api.Offline(e.Config), nil)
}

func (e *exam) scripts(context.Context) []Finding {
	loaded, err := e.loaded()
	if err != nil {
		return []Finding{failure("scripts", err.Error(), "correct that in "+e.Lua+"; until then the last scripts that loaded stay in use")}
	}
	found := []Finding{good("scripts", "they load, with %d commands", len(loaded.Commands))}
	for _, text := range loaded.Warnings {
		found = append(found, warning("scripts", text, "correct that in "+e.Lua))
	}
	return found
}

// folders checks the places that the user named, since elsewhere an unreadable one just looks empty.
func (e *exam) folders(context.Context) (found []Finding) {
	for _, root := range e.ProjectRoots {
		if _, err := os.ReadDir(root); err != nil {
			found = append(found, failure("projects", err.Error(), "correct BRIDGE_PROJECT_ROOTS, or make that folder readable"))
		} else {
			found = append(found, good("projects", "%s", root))
		}
	}
	if len(found) == 0 {
		found = append(found, skipped("projects", "BRIDGE_PROJECT_ROOTS is not set"))
	}
	// The default folder is the home, which the first start makes.
	if _, err := os.Stat(e.Home); err == nil || filepath.Dir(e.Directives) != e.Home {
		if err := (directives.Book{Path: e.Directives, StateDir: e.State}).Check(); err != nil {
			found = append(found, failure("directives", err.Error(), "then tap Retry under any directive that could not be recorded"))
		}
	}
	return append(found, e.notes())
}

func (e *exam) notes() Finding {
	state := filepath.Join(e.State, capture.StateFolder)
	folder, held := capture.Folder(e.Config, state), capture.Held(state)
	if err := folder.Check(); err != nil {
		return failure("notes", err.Error(), "then tap Retry under what could not be saved; what `bridge note` was given follows by itself")
	}
	switch _, err := os.ReadDir(folder.Dir); {
	case errors.Is(err, fs.ErrNotExist):
		return skipped("notes", "there are none yet")
	case err != nil:
		return failure("notes", err.Error(), "correct BRIDGE_NOTES_DIR, or make that folder readable")
	case len(held) > 0:
		return warning("notes", "not in the notes folder yet: "+strings.Join(held, ", "), "start the bridge, or move their text by hand")
	}
	return good("notes", "%s", folder.Dir)
}

func (e *exam) permissions(context.Context) []Finding {
	var open []string
	for _, path := range []string{e.Home, e.Env, e.Lua, e.State, e.Logs, e.Media} {
		switch private, err := proc.IsPrivate(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return []Finding{failure("permissions", err.Error(), "set BRIDGE_HOME to a folder that you own")}
		case !private:
			open = append(open, path)
		}
	}
	if len(open) > 0 {
		return []Finding{failure("permissions", "open to other users: "+strings.Join(open, ", "),
			"start or restart the bridge, which makes them private; if that does not help, move BRIDGE_HOME to a disk that keeps permissions")}
	}
	return []Finding{good("permissions", "%s is private", e.Home)}
}

func (e *exam) database(ctx context.Context) []Finding {
	db, err := store.OpenReadOnly(e.State)
	if errors.Is(err, fs.ErrNotExist) {
		return []Finding{skipped("database", "there is none until the bridge first runs")}
	}
	if err == nil {
		err = errors.Join(db.Check(ctx), db.Close())
	}
	var stat fs.FileInfo
	if err == nil {
		stat, err = os.Stat(filepath.Join(e.State, store.FileName))
	}
	if refusal, ok := errors.AsType[*store.Unusable](err); ok {
		return []Finding{failure("database", refusal.Problem, refusal.Advice)}
	} else if err != nil {
		return []Finding{failure("database", err.Error(), fmt.Sprintf("check that %s is yours, and that its disk has room", e.State))}
	}
	return []Finding{good("database", "intact, %.1f MB", float64(stat.Size())/1e6)}
}
