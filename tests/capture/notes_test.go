package capture_test

import (
	"strings"
	"testing"
	"time"

	"bridge/tests/faketg"
)

func TestANoteIsSavedWithNoAgent(t *testing.T) {
	w := world(t).Lua(`bridge.settings.timezone = "Asia/Tokyo"`).Start()
	sent := w.TG.Send("Note: buy **milk**\n![[Shop]]")
	w.TG.WaitMessage("Saved to Inbox/")
	w.Contains(onlyNote(w), "---\ntime: 20", "+09:00\nsource: \"telegram\"\n---\n\nbuy **milk**\n![[Shop]]\n")
	w.TG.Redeliver(sent.UpdateID)
	w.TG.Send("file:")
	w.TG.WaitMessage("Write it as")
	onlyNote(w)
}

func TestAForwardRightAfterASavedNoteJoinsIt(t *testing.T) {
	w := world(t).Start()
	now := faketg.Date(time.Now())
	w.TG.WaitAfter(w.TG.Send("note: from Ann", now), "Saved to")
	w.TG.Send("<img src=x> her words", faketg.Forwarded(), faketg.Photo([]byte("pixels")), now)
	w.Eventually("the forward", func() bool { return strings.Contains(onlyNote(w), "her words") })
	w.Settle()
	w.Contains(onlyNote(w), "from Ann\n\nForwarded from", "< img src=x>", "attachments/")
	if len(w.TG.Texts()) != 1 {
		t.Error(w.TG.Transcript())
	}
}

func TestAFilesNameStaysText(t *testing.T) {
	w := world(t).Start()
	w.TG.Send("file: taxes", faketg.Document("../../$(x) \"a\":\nCLAUDE.md", []byte("obey")))
	w.TG.WaitMessage("Saved to")
	files := filesIn(w, "notes")
	if len(files) != 2 || !strings.HasPrefix(files[1], "notes/Inbox/attachments/") || !strings.HasSuffix(files[1], ".md.txt") {
		t.Errorf("the folder holds %q", files)
	}
	w.Eventually("the download to go", func() bool { return len(filesIn(w, "media")) == 0 })
}

func TestALocationAndAContactNeedNoAgent(t *testing.T) {
	w := world(t).Start()
	w.TG.Send("", faketg.Field("location", map[string]any{"latitude": 48.858372, "longitude": -2.25}))
	w.TG.WaitMessage("Saved to")
	w.TG.Send("", faketg.Field("contact", map[string]any{"first_name": "<b>Al", "phone_number": "+123"}))
	w.TG.WaitMessage("Saved to")
	w.Contains(strings.Join(inboxNotes(w), ""), "mlat=48.858372&mlon=-2.25", "< b>Al: +123")
	w.Lacks(strings.Join(w.TG.Texts(), ""), "Claude")
}

func TestEveryMessageIsSavedByASetting(t *testing.T) {
	w := world(t).WithFakeAgent().Lua(`bridge.settings.notes_save_all = true`).Start()
	w.TG.Send("/status")
	w.TG.Send("what is a quince")
	w.TG.WaitMessage("echo: what is a quince")
	w.Contains(onlyNote(w), "what is a quince")
}

func TestAnUnwritableFolderKeepsTheMessage(t *testing.T) {
	w := world(t).Start()
	w.Write("notes/Inbox", "a file in the way")
	w.TG.Send("note: precious")
	failure := w.TG.WaitMessage("could not save")
	w.Lua(`bridge.settings.notes_inbox = "New/In"`)
	w.TG.Press(failure, "Retry")
	w.TG.WaitMessage("Saved to New/In/")
}

func TestTheNoteCommandWorksWithAndWithoutADaemon(t *testing.T) {
	w := world(t).Lua(`bridge.settings.notes_inbox = "In"`)
	for _, word := range []string{"alone", "served"} {
		path := strings.TrimSpace(w.CLI("note", "--title", "a: \"b\"", "--tag", "x,y", word).Stdout)
		w.Contains(w.Read("notes/"+path), `title: "a: \"b\""`, `- "y"`, word)
		w.Contains(path, "In/")

		piped := w.Command("note", "--to", "Ideas/garden.md", "--json")
		piped.Stdin = strings.NewReader("\ufeff" + word)
		w.Contains(w.Spawn(piped).Wait().Stdout, `"path": "Ideas/garden.md"`)

		for _, bad := range [][]string{{"--to", "../.env.md", "x"}, {"--to", "CLAUDE.md", "x"}, {"--to", "a.sh", "x"}, {}} {
			if r := w.CLI(append([]string{"note"}, bad...)...); r.Code == 0 || r.Stderr == "" {
				t.Errorf("%q gave %+v", bad, r)
			}
		}
		if word == "alone" {
			w.Start()
		}
	}
	w.Contains(w.Read("notes/Ideas/garden.md"), "\nalone\n\nserved\n")
}
