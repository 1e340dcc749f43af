package directives

import (
	"os"
	"strings"
	"testing"

	"bridge/tests/check"
)

func (f fixture) withdraw(key string) bool {
	f.Helper()
	found, err := f.Withdraw(f.Context(), key)
	f.must(err)
	return found
}

func TestAWithdrawnDirectiveLeavesNoTrace(t *testing.T) {
	keys := []string{"first", "middle", "last"}
	for _, gone := range keys {
		f, never := newFixture(t, t.TempDir()), newFixture(t, t.TempDir())
		f.save("# Mine\r\n")
		never.save("# Mine\r\n")
		for i, key := range keys {
			f.must(f.Ack(t.Context(), f.add(key, i, key+"\n\nmore"), "ok"))
			if key != gone {
				never.must(never.Ack(t.Context(), never.add(key, i, key+"\n\nmore"), "ok"))
			}
		}
		check.Equal(f, []bool{f.withdraw(gone), f.withdraw(gone), f.withdraw("")}, []bool{true, false, false})
		f.add("next", 5, "next")
		never.add("next", 5, "next")
		check.Equal(f, []any{f.text(), f.list(false), f.verify()}, []any{never.text(), never.list(false), ""})
	}
}

func TestAWithdrawalThatACrashCutOffSparesTheTwin(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("1", 1, "same")
	one := f.text()
	f.add("2", 1, "same")
	f.save(one)
	check.Equal(f, []any{f.withdraw("1"), f.text(), f.verify()}, []any{true, one, ""})
}

func TestALedgerLineThatACrashCutOffLosesNothing(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("1", 1, "one")
	before := f.text()
	f.add("2", 2, "Zoë")
	after := f.text()
	data, err := os.ReadFile(f.ledgerPath())
	f.must(err)
	ledger := string(data)
	announced, confirmed := strings.Index(ledger, `{"key":"2"`), strings.LastIndex(ledger, `{"key":"2"`)
	for cut, file := range map[int]string{announced + 3: before, strings.Index(ledger, "ë") + 1: before, confirmed: before, confirmed + 3: after} {
		f.save(file)
		f.must(os.WriteFile(f.ledgerPath(), data[:cut], 0o600))
		f.add("2", 2, "Zoë")
		check.Equal(f, []any{f.text(), f.verify()}, []any{after, ""})
	}
}
