package directives

import (
	"context"
	"errors"
	"slices"
)

// Accept makes the file's entries the ones that count as received. It takes what Verify returned, and refuses if the
// file has changed since, so that nothing is accepted unseen.
func (b Book) Accept(ctx context.Context, seen []Difference) error {
	return b.locked(ctx, func(s *state) error {
		found := s.found()
		if !slices.Equal(compare(found, s.received()), seen) {
			return errors.New("the directives changed meanwhile, so nothing was accepted: try again")
		}
		ledger := make([]receipt, len(found))
		for i, source := range pair(found, s.received()) {
			if ledger[i].order = found[i]; source >= 0 {
				ledger[i].Key = s.ledger[source].Key
			}
		}
		s.ledger = ledger
		return s.saveLedger()
	})
}
