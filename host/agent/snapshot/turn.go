package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/diff"
	"bridge/host/sys/atomicfile"
)

const (
	// maxNamed is how many files a list names.
	maxNamed = 10
	// aliveFor is how long after a turn's last sign of life a change may still be its own.
	aliveFor = 2 * time.Second
)

// Paths is a list of files, of which only the first are named.
type Paths struct {
	Count int      `json:"count" doc:"How many there are."`
	Names []string `json:"names,omitempty" doc:"The first ten. A folder's ends with a slash."`
}

func (p *Paths) add(name string) {
	if p.Count++; p.Count <= maxNamed {
		p.Names = append(p.Names, name)
	}
}

// Changes is what one turn has changed.
type Changes struct {
	ID      string       `json:"id" doc:"What work.changes and work.undo take."`
	Began   time.Time    `json:"began" doc:"When the turn began."`
	Range   diff.Range   `json:"range" doc:"Its two snapshots, for bridge.diff."`
	Listing diff.Listing `json:"listing" doc:"The totals, and the first ten files."`
	Beyond  Paths        `json:"beyond" doc:"What has changed too, and is in no snapshot: files that are ignored, secret or too large."`
	Commits bool         `json:"commits,omitempty" doc:"The repository's commit or branch has changed, which stays so."`
	Outside bool         `json:"outside,omitempty" doc:"The owner let it run a command outside the sandbox, or edit a file elsewhere."`
	Error   string       `json:"error,omitempty" doc:"Why the changes are unknown, and cannot be undone."`
}

// turn is the record of one.
type turn struct {
	Changes
	Conversation, Session string
	Spared                []string // paths that are in only one of its trees because the other left them out
	Later                 []string // paths that changed while the agent rested or the bridge was down, perhaps by the owner's hand
	Undone                bool
	By                    string // the key of the latest order to undo or redo it
}

// recording is a turn that has yet to end. The time of its file is the turn's last sign of life.
type recording struct {
	turn
	Left map[string]string // see state
	Rest string            // the tree with which the agent came to rest, while it does
}

// Start names a turn.
type Start struct {
	Key          string // the same if the turn goes on after a crash
	Conversation string
	After        *Recording // the turn whose background work it is, which did not pause in between
}

// Recording is a turn that is going.
type Recording struct {
	Outside bool // see Changes

	store     Store
	id        string
	ended     state
	tools     map[string]bool // those that run
	untouched bool            // the turn is new, and no tool has been heard of
}

func idOf(key string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(key))) }

func (r *Recording) path() string { return r.store.path("open/" + r.id) }

// Prepare takes a snapshot that belongs to no turn, so that the next has little to add.
func (s Store) Prepare(ctx context.Context) error {
	return s.look(ctx, func(context.Context, scanner, state) error { return nil })
}

// look takes a snapshot, and calls do with it while the store is still locked.
func (s Store) look(ctx context.Context, do func(context.Context, scanner, state) error) error {
	return s.locked(ctx, func(ctx context.Context) error {
		sc, err := s.open(ctx)
		if err != nil {
			return err
		}
		now, err := sc.take(ctx)
		if err != nil {
			return err
		}
		return do(ctx, sc, now)
	})
}

// Begin takes the snapshot before a turn. One that a restart has cut off keeps its first.
func (s Store) Begin(ctx context.Context, start Start) (*Recording, error) {
	r := &Recording{store: s, id: idOf(start.Key), tools: map[string]bool{agent.Unasked: true}}
	err := s.look(ctx, func(ctx context.Context, sc scanner, now state) error {
		rec, err := r.read(ctx, sc, now, true)
		if !errors.Is(err, fs.ErrNotExist) {
			if err == nil {
				err = atomicfile.WriteJSON(r.path(), rec)
			}
			return err
		}
		all, err := s.turns()
		if err != nil {
			return err
		}
		if r.untouched = start.After == nil; start.After != nil && start.After.ended.Tree != "" {
			now = start.After.ended
		}
		rec = recording{turn: turn{Changes: Changes{ID: r.id, Began: time.Now(), Range: diff.Range{Dir: s.dir, From: now.Tree}}}, Left: now.Left}
		rec.Conversation = start.Conversation
		if i := slices.IndexFunc(all, func(t turn) bool { return t.ID == r.id }); i >= 0 { // the bridge was shut down
			rec.turn, r.untouched = all[i], false
			err = sc.distrust(ctx, &rec.turn, rec.Range.To, now, time.Time{})
		}
		return errors.Join(err, atomicfile.WriteJSON(r.path(), rec))
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Alive notes that the turn is still at work. It does nothing on nil.
func (r *Recording) Alive() {
	if r != nil {
		_ = os.Chtimes(r.path(), time.Time{}, time.Now()) // at worst, less is undone after a crash
	}
}

// read returns the turn so far, less what has changed in the agent's rest. After a crash in a tool, it notes what has changed
// since the turn was last alive.
func (r *Recording) read(ctx context.Context, sc scanner, now state, crashed bool) (rec recording, err error) {
	alive, err := os.Stat(r.path())
	if err == nil {
		err = atomicfile.ReadJSON(r.path(), &rec)
	}
	if err == nil && rec.Rest != "" {
		err = sc.endRest(ctx, &rec, now, time.Time{})
	} else if err == nil && crashed {
		err = sc.distrust(ctx, &rec.turn, rec.Range.From, now, alive.ModTime().Add(aliveFor))
	}
	return rec, err
}

// distrust adds to t.Later the files that differ from a tree, and were written after a time.
func (s scanner) distrust(ctx context.Context, t *turn, tree string, now state, after time.Time) error {
	changes, err := s.compare(ctx, tree, now.Tree)
	for _, c := range changes {
		if info := s.lstat(c.name); info != nil && info.ModTime().After(after) {
			t.Later = append(t.Later, c.name)
		}
	}
	return err
}

// End takes the snapshot after the turn, and returns nil if nothing has changed.
func (r *Recording) End(ctx context.Context, session string) *Changes {
	return r.end(ctx, session, false)
}

// Recover is End for a turn that was going, or had just ended, when the bridge went down.
func (s Store) Recover(ctx context.Context, key, session string) *Changes {
	r := &Recording{store: s, id: idOf(key)}
	if _, err := os.Stat(r.path()); err == nil {
		return r.end(ctx, session, true)
	}
	changes, _ := s.Changes(Order{ID: r.id}) // there are none if it changed nothing
	return changes
}

func (r *Recording) end(ctx context.Context, session string, crashed bool) (changes *Changes) {
	err := r.store.look(ctx, func(ctx context.Context, sc scanner, now state) error {
		rec, err := r.read(ctx, sc, now, crashed)
		if r.ended = now; err == nil {
			rec.Session, rec.Outside = session, rec.Outside || r.Outside
			err = sc.complete(ctx, &rec, now)
		}
		if err == nil && (rec.Listing.Total > 0 || rec.Beyond.Count > 0 || rec.Commits) {
			changes, err = &rec.Changes, r.store.save(rec.turn)
		}
		return errors.Join(err, atomicfile.Remove(r.path()))
	})
	if err == nil {
		return changes
	}
	// It is recorded all the same, or an undo would take the turn before it for the latest.
	var rec recording
	_ = r.store.locked(ctx, func(context.Context) error {
		_ = atomicfile.ReadJSON(r.path(), &rec)
		rec.ID, rec.Error = r.id, err.Error()
		return errors.Join(r.store.save(rec.turn), atomicfile.Remove(r.path()))
	}) // the owner hears of the first failure
	return &Changes{ID: r.id, Began: rec.Began, Error: err.Error()}
}

// complete fills in what has changed between a turn's beginning and now.
func (s scanner) complete(ctx context.Context, rec *recording, now state) (err error) {
	before, beyond := state{rec.Range.From, rec.Left}, map[string]bool{}
	var changes []change
	if rec.Range.To = now.Tree; before.Tree != now.Tree {
		if changes, err = s.compare(ctx, before.Tree, now.Tree); err == nil {
			rec.Listing, err = rec.Range.List(ctx, 0, maxNamed)
		}
	}
	for _, c := range changes {
		// Such as a file that is no longer ignored: it only looks new, and must not be deleted.
		if c.from == "" && before.covering(c.name) != "" || c.to == "" && now.Left[c.name] != "" {
			rec.Spared = append(rec.Spared, c.name)
		}
	}
	for name, was := range before.Left {
		stamp, known := now.Left[name]
		if !known {
			stamp = s.stamp(name)
		}
		beyond[name] = stamp != was
	}
	for name, stamp := range now.Left {
		beyond[name] = beyond[name] || stamp != "" && before.covering(name) == ""
	}
	rec.Commits, beyond[gitFolder] = rec.Commits || beyond[gitFolder], false
	for _, name := range slices.Sorted(maps.Keys(beyond)) {
		if beyond[name] && !slices.Contains(rec.Beyond.Names, name) {
			rec.Beyond.add(name)
		}
	}
	return err
}

// Order chooses a turn, and what to do with it.
type Order struct {
	ID           string // by default the conversation's latest turn that is not undone
	Conversation string
	Redo         bool
	Key          string // the same if the order is carried out again after a crash
}

func (s Store) find(o Order) (turn, error) {
	all, err := s.turns()
	if i := slices.IndexFunc(all, func(t turn) bool { return t.By == o.Key }); i >= 0 && o.Key != "" {
		return all[i], nil
	}
	for _, t := range slices.Backward(all) {
		if t.ID == o.ID || o.ID == "" && t.Conversation == o.Conversation && !t.Undone {
			return t, nil
		}
	}
	return turn{}, cmp.Or(err, errNone)
}

// Changes returns those of a turn.
func (s Store) Changes(o Order) (*Changes, error) {
	t, err := s.find(o)
	if err != nil {
		return nil, err
	}
	return &t.Changes, nil
}
