package runs

import (
	"errors"
	"slices"

	"bridge/host/store"
)

// Sessions lists the agents' sessions that a conversation, a build or a swipe could go on with. It needs no daemon.
func Sessions(db *store.DB) ([]string, error) {
	sessions, err := store.Column[string](db, "SELECT DISTINCT session FROM runs WHERE profile != 'capture'")
	for _, space := range []store.Space{conversations, history} {
		keys, failed := space.Keys(db, "")
		for _, key := range keys {
			var c Conversation
			_, unread := space.Get(db, key, &c)
			sessions, failed = append(sessions, c.Session), errors.Join(failed, unread)
		}
		err = errors.Join(err, failed)
	}
	slices.Sort(sessions)
	return slices.DeleteFunc(slices.Compact(sessions), func(id string) bool { return id == "" }), err
}
