// Package check holds the comparison that tests share.
package check

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Equal fails the test, showing the difference, unless got and want are deeply equal.
func Equal(t testing.TB, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
