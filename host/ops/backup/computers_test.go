package backup

import (
	"log/slog"
	"path/filepath"
	"slices"
	"testing"

	"bridge/host/store"
	"bridge/tests/must"
)

func TestAMoveLeavesTheSamePathOnAnotherComputer(t *testing.T) {
	const space store.Space = "test"
	db := must.Get(store.Open(t.TempDir(), slog.Default()))
	defer func() { must.Do(db.Close()) }()
	paths := []string{"laptop:/old/home/a", "project:1:laptop:/old/home/a", "check:/old/home/a"}
	must.Do(db.Do(store.All(store.Space("computer").Set("laptop", true), space.Set("paths", paths))))
	must.Do(moves{{"/old/home", "/new"}}.apply(db, folder{}))
	var got []string
	if must.Get(space.Get(db, "paths", &got)); !slices.Equal(got, append(paths[:2], "check:/new"+filepath.FromSlash("/a"))) {
		t.Errorf("the paths are %q", got)
	}
}
