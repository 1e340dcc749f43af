package directives

import (
	"context"
	"errors"
	"slices"
	"time"
)

// The values of Difference.Kind.
const (
	Changed   = "changed"
	Added     = "added"
	Removed   = "removed"
	Reordered = "reordered"
)

// Difference is one way in which the file departs from what was received.
type Difference struct {
	Kind     string    `json:"kind" doc:"changed, added, removed or reordered."`
	ID       string    `json:"id" doc:"The entry's id in the file, or the one it had if it was removed."`
	At       time.Time `json:"at" doc:"The time in its heading."`
	Received string    `json:"received,omitempty" doc:"The text that was received."`
	Found    string    `json:"found,omitempty" doc:"The text in the file."`
}

// Verify compares the file's entries with the ledger. Acknowledgements, line endings, trailing space and whatever
// stands above the first entry make no difference.
func (b Book) Verify(ctx context.Context) ([]Difference, error) {
	var differences []Difference
	err := b.locked(ctx, func(s *state) error {
		err := s.settle()
		differences = compare(s.found(), s.received())
		return err
	})
	return differences, err
}

func compare(found, received []order) []Difference {
	source := pair(found, received)
	// An entry that kept its time or its text was changed, rather than removed and another added.
	pairBy(source, found, received, func(o order) order { return order{At: o.At} })
	pairBy(source, found, received, func(o order) order { return order{Text: o.Text} })

	differences := []Difference{}
	present, previous := make([]bool, len(received)), -1
	for i, id := range ids(found) {
		d := Difference{Kind: Added, ID: id, At: parseTime(found[i].At), Found: found[i].Text}
		if j := source[i]; j >= 0 {
			present[j], d.Received, d.Kind = true, received[j].Text, Changed
			if found[i].composed() == received[j].composed() {
				inOrder := j > previous
				if previous, d.Kind = j, Reordered; inOrder {
					continue
				}
			}
		}
		differences = append(differences, d)
	}
	for j, id := range ids(received) {
		if !present[j] {
			differences = append(differences, Difference{Removed, id, parseTime(received[j].At), received[j].Text, ""})
		}
	}
	return differences
}

// pair returns for each of these the index of its equal among those, or -1. None of those is used twice.
func pair(these, those []order) []int {
	partner := slices.Repeat([]int{-1}, len(these))
	pairBy(partner, these, those, order.composed)
	return partner
}

// pairBy pairs what is still single on both sides and has the same key.
func pairBy(partner []int, these, those []order, key func(order) order) {
	taken := map[int]bool{}
	for _, j := range partner {
		taken[j] = true
	}
	free := map[order][]int{}
	for j, o := range those {
		if !taken[j] {
			free[key(o)] = append(free[key(o)], j)
		}
	}
	for i, o := range these {
		if queue := free[key(o)]; partner[i] < 0 && len(queue) > 0 {
			partner[i], free[key(o)] = queue[0], queue[1:]
		}
	}
}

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
