package outbox

import "bridge/host/store"

// OriginOf returns the latest origin of a kind that an event's handling has sent anything with, or nil.
func OriginOf(db *store.DB, event int64, kind string) (origin []byte, err error) {
	const query = "SELECT CAST(body AS TEXT) -> 'origin' FROM outbox WHERE event = ? AND CAST(body AS TEXT) ->> '$.origin.kind' = ? ORDER BY id DESC"
	_, err = db.Get(query, store.Args{event, kind}, &origin)
	return origin, err
}
