package inbox

import (
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"bridge/host/store"
)

// versions selects the rows of a message and its edits, by chat, message id and bot.
const versions = "chat = ?1 AND message_id = ?2 AND bot = ?3 AND name = 'message'"

func (it *item) edits(original *item) bool {
	return it.message != nil && original.message != nil && it.message.Edited &&
		it.bot == original.bot && it.Chat == original.Chat && it.messageID() == original.messageID()
}

// newestVersion lets an edit that is already queued take the place of its original.
func (in *Inbox) newestVersion(q *queue, it *item) *item {
	in.mu.Lock()
	defer in.mu.Unlock()
	for {
		i := slices.IndexFunc(q.items, func(later *item) bool { return later.edits(it) })
		if i < 0 || it.resumed { // a resumed message may have been acted on
			return it
		}
		it = in.replace(it, q.take(i))
	}
}

func (in *Inbox) replace(original, edit *item) *item {
	edit.seq, edit.round, edit.forced = original.seq, 1, original.forced
	in.DB.Queue(store.All(original.skip("replaced"), edit.requeue()), nil)
	return edit
}

// edited drops an edit that changes no text, link or file, and lets one replace a message that still waits for its run.
func (in *Inbox) edited(edit *item) []*item {
	earlier, err := load(in.DB, "WHERE "+versions+" AND id < ?4 ORDER BY id DESC LIMIT 1",
		edit.Chat, edit.messageID(), edit.bot, edit.id)
	if err == nil && len(earlier) > 0 && in.decode(earlier[0]) && earlier[0].saysTheSame(edit) {
		in.DB.Queue(edit.skip("unchanged"), nil)
		return nil
	}
	var original *Job
	in.mu.Lock()
	for job := range in.jobs {
		if len(job.items) == 1 && edit.edits(job.items[0]) {
			original = job
		}
	}
	in.mu.Unlock()
	if original != nil && original.withdraw(Waiting) {
		in.replace(original.items[0], edit)
	}
	return []*item{edit}
}

// saysTheSame compares files by the ids that, unlike file_id, never change.
func (it *item) saysTheSame(other *item) bool {
	const files = "@dig:file_unique_id"
	a, b := it.message, other.message
	return a.Formatting.Markdown(a.Text, false) == b.Formatting.Markdown(b.Text, false) && slices.Equal(a.URLs, b.URLs) &&
		gjson.GetBytes(it.data, files).Raw == gjson.GetBytes(other.data, files).Raw
}

// superseded reports whether a message has been edited again since this edit of it.
func (in *Inbox) superseded(edit *item) (bool, error) {
	return in.DB.Get("SELECT 1 FROM inbox WHERE "+versions+" AND id > ?4 AND why != 'unchanged'",
		store.Args{edit.Chat, edit.messageID(), edit.bot, edit.id}, new(int))
}

// withAlbum gives an edited part of an album the other parts, since Telegram sends the edit alone.
func (in *Inbox) withAlbum(edit *item) []*item {
	others, _ := load(in.DB, "WHERE chat = ?1 AND message_id BETWEEN ?2 - 10 AND ?2 + 10 AND bot = ?3 AND name = 'message' ORDER BY message_id, id DESC",
		edit.Chat, edit.messageID(), edit.bot) // without them it is run alone
	group := []*item{edit}
	for _, it := range others {
		if in.decode(it) && it.message.Album == edit.message.Album &&
			!slices.ContainsFunc(group, func(part *item) bool { return part.messageID() == it.messageID() }) {
			it.message.ID, group = it.id, append(group, it)
		}
	}
	return group
}

// Made is something lasting that a message led to, such as a note.
type Made struct{ Kind, Key, Path string }

// Made records something that an edit of the job's message would take back. Any goroutine may call it.
func (j *Job) Made(made Made) {
	if j.Message != nil {
		j.in.DB.Soon(store.Exec("INSERT OR IGNORE INTO made VALUES (?, ?, ?, ?)", j.ID, made.Kind, made.Key, made.Path))
	}
}

// TakeBack calls undo for all that the earlier versions of the job's message made, and returns the ids of those versions.
func (j *Job) TakeBack(undo func(Made) error) (ids []int64, err error) {
	if j.Message == nil || !j.Message.Edited {
		return nil, nil
	}
	if err := j.in.DB.CatchUp(); err != nil {
		return nil, err
	}
	// A part of a long paste is edited alone, and must not take back what the whole made.
	ids, err = store.Column[int64](j.in.DB, "SELECT DISTINCT coalesce(head, id) FROM inbox AS it WHERE "+versions+
		" AND coalesce(head, id) != ?4 AND (?5 OR head IS NULL AND NOT EXISTS (SELECT 1 FROM inbox WHERE head = it.id))",
		j.Chat, j.Message.MessageID, j.items[0].bot, j.ID, j.Message.Album != "")
	const earlier = " FROM made WHERE event IN (SELECT value FROM json_each(?))"
	list := string(store.Encode(ids))
	all, again := store.List(j.in.DB, "SELECT kind, key, path"+earlier, store.Args{list}, func(m *Made) []any { return []any{&m.Kind, &m.Key, &m.Path} })
	for _, made := range all {
		err = errors.Join(err, undo(made))
	}
	if err = errors.Join(err, again); err == nil && len(all) > 0 {
		err = j.in.DB.Do(store.Exec("DELETE"+earlier, list))
	}
	return ids, err
}
