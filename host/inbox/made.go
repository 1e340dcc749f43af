package inbox

import (
	"encoding/json"

	"bridge/host/store"
)

// Made is something lasting that a message led to, such as a note.
type Made struct {
	Kind string `json:"kind"`
	Key  string `json:"key"`
	Path string `json:"path,omitempty"`
}

// Made records something that an edit of the job's message would take back. Any goroutine may call it.
func (j *Job) Made(made Made) {
	if j.Message != nil {
		data, _ := json.Marshal(made) // plain data
		j.in.DB.Soon(store.Exec("UPDATE inbox SET made = json_insert(made, '$[#]', json(?)) WHERE id = ?", string(data), j.ID))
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
	const earlier = " WHERE chat = ? AND message_id = ? AND bot = ? AND name = 'message' AND id != ?"
	var all []Made
	args := store.Args{j.Chat, j.Message.MessageID, j.items[0].bot, j.ID}
	// A part of an album or a paste is edited alone, and must not take back what the whole made.
	err = j.in.DB.Each("SELECT id, made FROM inbox AS it"+earlier+" AND NOT EXISTS (SELECT 1 FROM inbox WHERE head = it.id)", args,
		func(scan func(...any) error) error {
			var id int64
			var made []Made
			err := scan(&id, store.JSON(&made))
			ids, all = append(ids, id), append(all, made...)
			return err
		})
	for i := 0; err == nil && i < len(all); i++ {
		err = undo(all[i])
	}
	if err == nil && len(all) > 0 {
		err = j.in.DB.Do(store.Exec("UPDATE inbox SET made = '[]'"+earlier, args...))
	}
	return ids, err
}
