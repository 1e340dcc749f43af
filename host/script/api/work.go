package api

import (
	"bridge/host/agent/snapshot"
	"bridge/host/script"
	"bridge/host/sys/fault"
)

type turnChoice struct {
	Dir          string `json:"dir" at:"folder" doc:"The project's folder."`
	Conversation string `json:"conversation" doc:"The conversation that edits it."`
	ID           string `json:"id,omitempty" doc:"The id of a turn's changes. By default the conversation's latest that are not undone."`
}

var workModule = module("work",
	"What turns with the profile work have changed in a project's folder. The snapshots lie in the bridge's state, and hold no secret file.\n\n"+
		"The codes of failure are owner_only, too_large, and none where there is no such turn.",
	script.DeclareClass[snapshot.Changes]("Changes", "What one turn has changed."),
	script.DeclareClass[snapshot.Paths]("Paths", "Some files, by their paths in a project's folder."),
	script.DeclareClass[snapshot.Undone]("Undone", "What came of taking a turn back."),
	declare("prepare", script.Waits, "Takes a first snapshot, which shows that turns there can be undone and makes the next one quick.",
		func(c call, a struct {
			Dir string `json:"dir" at:"folder" doc:"The project's folder."`
		}) (none, error) {
			dir, err := c.ownersFolder(a.Dir)
			if err != nil {
				return none{}, err
			}
			return none{}, c.Runs.Snapshots.Of(dir).Prepare(c.Ctx)
		}),
	declare("changes", script.Effect, "Looks up what a turn has changed.\n\nReturns that.",
		func(c call, a struct {
			Turn turnChoice `json:"turn" doc:"Which turn."`
		}) (*snapshot.Changes, error) {
			dir, err := c.ownersFolder(a.Turn.Dir)
			if err != nil {
				return nil, err
			}
			return c.Runs.Snapshots.Of(dir).Changes(snapshot.Order{Conversation: a.Turn.Conversation, ID: a.Turn.ID})
		}),
	// Not Waits: it must take its place in the lane before it gives up the chat's turn.
	declare("undo", script.Effect, "Puts back the files that a turn has changed, except those that have changed again since.\n\n"+
		"Returns what came of it. The code is busy while a run edits the folder, and done if the turn has been taken back already.\n\n"+
		"An event that is handled again after a crash completes the same undo.", undo).AtMost(maxRuns),
)

func (c call) ownersFolder(dir string) (string, error) {
	if !c.Job.ByOwner() {
		return "", fault.New("owner_only", "only the owner works in a checkout")
	}
	return c.openPath(dir)
}

func undo(c call, a struct {
	Options struct {
		turnChoice
		Redo bool   `json:"redo,omitempty" doc:"Make the changes of an undone turn again."`
		Note string `json:"note,omitempty" doc:"What the agent is told with its next prompt. The turn's time and the numbers of files follow it, as JSON."`
	} `json:"options" doc:"Which turn."`
}) (snapshot.Undone, error) {
	o := a.Options
	dir, err := c.ownersFolder(o.Dir)
	if err != nil {
		return snapshot.Undone{}, err
	}
	return c.Runs.Undo(c.Job, dir, snapshot.Order{Conversation: o.Conversation, ID: o.ID, Redo: o.Redo}, o.Note)
}
