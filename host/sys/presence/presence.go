// Package presence gathers the facts about where the owner is: how long the keyboard has been idle,
// and what the phone has declared. What follows from them is up to the scripts.
package presence

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// What can be declared. Home and Out are places; Driving is a mode, which Parked ends.
const (
	Home    = "home"
	Out     = "out"
	Driving = "driving"
	Parked  = "parked"
)

const (
	keyboardWindow = 3 * time.Minute
	placeLifetime  = 6 * time.Hour
	driveLifetime  = 45 * time.Minute
	// arrivalWindow covers a phone that fires "left the car" and "came home" together, in either order.
	arrivalWindow = 20 * time.Second
	// clockSlack is how far the clock may be set back before a declaration counts as void.
	clockSlack = time.Minute
	lockWait   = 10 * time.Second
)

// ActivityVar is the variable that names Options.ActivityFile.
const ActivityVar = "BRIDGE_ACTIVITY_FILE"

// ErrUnknownState means that a declaration was none of the four words.
var ErrUnknownState = fault.New("invalid", "presence must be home, out, driving or parked")

// Declared is what the phone has declared, less what has expired.
type Declared struct {
	Place      string `json:"place,omitempty" doc:"home or out; absent if not declared in the last six hours."`
	PlaceUntil int64  `json:"place_until,omitempty" doc:"When the place expires, in Unix seconds."`
	Mode       string `json:"mode,omitempty" doc:"driving; absent once parked, or after 45 minutes."`
	ModeUntil  int64  `json:"mode_until,omitempty" doc:"When the mode expires, in Unix seconds."`
}

// State is what is known about the owner at one moment.
type State struct {
	Summary     string `json:"summary" doc:"The first that holds of keyboard, driving, home, out and away."`
	Away        bool   `json:"away" doc:"No input in the last three minutes is known of."`
	IdleSeconds *int64 `json:"idle_seconds,omitempty" doc:"Seconds since the last input; absent if unknown."`
	Declared
}

// Options configure a Tracker.
type Options struct {
	StateDir string
	// ActivityFile, if set, stands in for the desktop: it was last written at the last input.
	ActivityFile string
	Now          func() time.Time                            // nil: time.Now
	Idle         func(context.Context) (time.Duration, bool) // nil: ask the file or the desktop
	// Typed, if set, returns the time of input that the desktop may not have seen, as over SSH. Zero means none.
	Typed func() time.Time
}

// Tracker reads and writes presence. Any number of them, in any processes, may share a folder.
type Tracker struct {
	opts Options
	path string
}

// New returns a Tracker. It touches no file and starts nothing.
func New(opts Options) *Tracker {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.ActivityFile != "" {
		opts.Idle = fileIdle(opts.ActivityFile, opts.Now)
	} else if opts.Idle == nil {
		opts.Idle = remembered(desktopIdle, opts.Now)
	}
	return &Tracker{opts: opts, path: filepath.Join(opts.StateDir, "presence.json")}
}

// Declared returns the place and the mode, without asking the desktop anything.
func (t *Tracker) Declared(ctx context.Context) (current Declared, err error) {
	if _, err := os.Stat(t.path); errors.Is(err, fs.ErrNotExist) {
		return current, nil
	}
	err = t.withFile(ctx, func(d stored, now time.Time) error {
		if within(d.PlaceAt, now, placeLifetime) {
			current.Place, current.PlaceUntil = d.Place, d.PlaceAt.Add(placeLifetime).Unix()
		}
		if within(d.DrivingAt, now, driveLifetime) {
			current.Mode, current.ModeUntil = Driving, d.DrivingAt.Add(driveLifetime).Unix()
		}
		return nil
	})
	return current, err
}

// State returns the facts as they are now. Even with an error, the keyboard's part is filled in.
func (t *Tracker) State(ctx context.Context) (State, error) {
	declared, err := t.Declared(ctx)
	state := State{Summary: cmp.Or(declared.Mode, declared.Place, "away"), Away: true, Declared: declared}
	if idle, known := t.idle(ctx); known {
		state.IdleSeconds = new(int64(idle / time.Second))
		if idle < keyboardWindow {
			state.Summary, state.Away = "keyboard", false
		}
	}
	return state, err
}

func (t *Tracker) idle(ctx context.Context) (time.Duration, bool) {
	idle, known := t.opts.Idle(ctx)
	if t.opts.Typed != nil {
		if at, now := t.opts.Typed(), t.opts.Now(); within(at, now, keyboardWindow) && (!known || now.Sub(at) < idle) {
			return max(0, now.Sub(at)), true
		}
	}
	return idle, known
}

// Declare records one of the four words, in any case. Out is ignored within 20 seconds after Home.
func (t *Tracker) Declare(ctx context.Context, word string) error {
	return t.withFile(ctx, func(d stored, now time.Time) error {
		switch strings.ToLower(strings.TrimSpace(word)) {
		case Home:
			d.Place, d.PlaceAt = Home, now
		case Out:
			if d.Place == Home && within(d.PlaceAt, now, arrivalWindow) {
				return nil
			}
			d.Place, d.PlaceAt = Out, now
		case Driving:
			d.DrivingAt = now
		case Parked:
			d.DrivingAt = time.Time{}
		default:
			return fmt.Errorf("%w, not %.40q", ErrUnknownState, word)
		}
		return atomicfile.WriteJSON(t.path, d)
	})
}

// stored is the content of the file.
type stored struct {
	Place     string    `json:"place,omitempty"`
	PlaceAt   time.Time `json:"place_at,omitzero"`
	DrivingAt time.Time `json:"driving_at,omitzero"`
}

func within(at, now time.Time, limit time.Duration) bool {
	age := now.Sub(at)
	return age >= -clockSlack && age <= limit
}

// withFile calls use under the lock. Readers take it too, because Windows cannot replace an open file.
func (t *Tracker) withFile(ctx context.Context, use func(d stored, now time.Time) error) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	unlock, err := files.Lock(ctx, t.path+".lock")
	if err != nil {
		return fmt.Errorf("lock %s.lock: %w", t.path, err)
	}
	defer unlock()

	data, err := os.ReadFile(t.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var d stored
	if json.Unmarshal(data, &d) != nil {
		d = stored{} // a damaged file held nothing that would have lasted the day
	}
	return use(d, t.opts.Now())
}
