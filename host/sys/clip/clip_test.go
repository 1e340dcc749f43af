package clip

import "testing"

func TestNoCharacterIsSplit(t *testing.T) {
	const text = "é€ü" // 2, 3 and 2 bytes
	for size, want := range map[int][2]string{0: {"", ""}, 1: {"", ""}, 4: {"é", "ü"}, 5: {"é€", "€ü"}, 9: {text, text}} {
		if got := [2]string{Start(text, size), End(text, size)}; got != want {
			t.Errorf("%d bytes: got %q, want %q", size, got, want)
		}
	}
}
