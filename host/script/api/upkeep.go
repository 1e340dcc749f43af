package api

// DamagedEvent is posted just before the daemon stops over a damaged database.
const DamagedEvent = "database_damaged"

func upkeepEvents() []Event {
	return []Event{
		event[Damaged](DamagedEvent, "DatabaseDamagedEvent", "The database has turned out to be damaged, and the daemon stops in a few seconds."),
	}
}

// Damaged is the data of the database_damaged event.
type Damaged struct {
	Error string `json:"error" doc:"Which file it is, and what to do."`
}
