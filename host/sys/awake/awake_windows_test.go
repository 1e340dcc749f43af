package awake

import (
	"context"
	"testing"
)

func TestWindowsTakesTheRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := hold(ctx); err != nil {
		t.Error(err)
	}
}
