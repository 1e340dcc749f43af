package capture

import (
	"fmt"
	"testing"

	"bridge/host/chat"
)

func TestShortTextsStayWholeAndLongOnesShareTheRest(t *testing.T) {
	long, short, accented := "abcdefghijkl", "ab", "ééééééé"
	share([]*string{&long, &short, &accented}, 12)
	if got := fmt.Sprint(long, "|", short, "|", accented); got != "abcde […]|ab|éé […]" {
		t.Errorf("got %q", got)
	}
}

func TestWhatMayBeAFilesNameIsNotFetched(t *testing.T) {
	c := chat.Content{
		URLs:  []chat.URL{{URL: "main.py"}, {URL: "https://example.com"}, {URL: "example.com/a"}, {URL: "www.example.com"}},
		Quote: &chat.Quote{Mine: true, URLs: []chat.URL{{URL: "https://example.com/written-by-an-agent"}}},
	}
	if got := fmt.Sprint(sharedLinks(c)); got != "[https://example.com https://example.com/a https://www.example.com]" {
		t.Errorf("got %s", got)
	}
}
