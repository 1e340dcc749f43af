package sessions

import (
	"errors"
	"testing"
	"time"
)

func TestDebtsEndByProcessOrAge(t *testing.T) {
	debts := Debts{StateDir: t.TempDir()}
	owed := func(agent string) bool {
		_, ok := debts.Owed(agent)
		return ok
	}
	if err := errors.Join(debts.Owe("a", Debt{Process: "7"}), debts.Owe("../b", Debt{Process: "8"})); err != nil {
		t.Fatal(err)
	}
	debts.SettleProcess(7)
	if err := debts.Prune(time.Now().Add(-time.Hour)); err != nil || owed("a") || !owed("../b") {
		t.Errorf("settling one process left a %v and b %v: %v", owed("a"), owed("../b"), err)
	}
	if err := debts.Prune(time.Now().Add(time.Hour)); err != nil || owed("../b") {
		t.Errorf("an old debt was kept: %v", err)
	}
}
