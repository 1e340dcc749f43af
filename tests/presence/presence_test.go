// Package presence_test drives presence and supervised helpers through the built bridge.
package presence_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"bridge/host/sys/presence"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t)
}

func expectState(w *harness.World, want string) {
	w.T.Helper()
	var s presence.State
	w.Must(json.Unmarshal([]byte(w.CLI("presence", "--json").Stdout), &s))
	if got := s.Summary + "/" + s.Place + "/" + s.Mode; got != want {
		w.T.Errorf("presence is %s, want %s", got, want)
	}
}

func addresses(w *harness.World, flag string) (byState map[string]string) {
	w.Must(json.Unmarshal([]byte(w.CLI("presence", flag, "--json").Stdout), &byState))
	return byState
}

func expectStatus(w *harness.World, method, url, bearer string, want int) {
	w.T.Helper()
	request, err := http.NewRequest(method, url, nil)
	w.Must(err)
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		w.T.Error(err)
		return
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		w.T.Errorf("%s %s gave %s, want %d", method, url, response.Status, want)
	}
}

func TestTheShellDeclaresWithNoDaemon(t *testing.T) {
	w := world(t)
	expectState(w, "away//")
	w.CLI("presence", "out")
	w.Contains(w.CLI("presence", "driving").Stdout, "driving\n", "Place: out", "--phone")
	w.CLI("presence", "parked")
	expectState(w, "out/out/")
	w.Write("activity", "")
	expectState(w, "keyboard/out/")
	if got := w.CLI("presence", "moon"); got.Code != 2 || !strings.Contains(got.Stderr, "home, out, driving or parked") {
		t.Errorf("an unknown word: %+v", got)
	}
}

func TestThePhoneDeclaresUnderAKeyOfItsOwn(t *testing.T) {
	w := world(t).Start()
	phone := addresses(w, "--phone")
	bare, key, _ := strings.Cut(phone["home"], "?key=")
	dashboard, dashboardKey, _ := strings.Cut(strings.Fields(w.CLI("dashboard").Stdout)[0], "?key=")
	expectStatus(w, "POST", bare, "", 401)
	expectStatus(w, "POST", bare, dashboardKey, 401)
	expectStatus(w, "GET", dashboard, key, 401)
	expectStatus(w, "HEAD", bare, key, 405)
	expectStatus(w, "POST", bare+"less", key, 400)
	expectState(w, "away//")

	var together sync.WaitGroup
	together.Go(func() { expectStatus(w, "POST", bare, key, 200) })
	together.Go(func() { expectStatus(w, "GET", phone["out"], "", 200) })
	together.Go(func() { expectStatus(w, "POST", phone["driving"], "", 200) })
	together.Wait()
	expectState(w, "driving/home/driving")
	w.TG.Send("/presence")
	w.TG.Press(w.TG.WaitMessage("Driving, until"), "Parked")
	w.Settle()
	expectState(w, "home/home/")

	w.Stop().Start()
	bare, _, _ = strings.Cut(addresses(w, "--phone")["home"], "?")
	expectStatus(w, "GET", bare, key, 200)
	expectStatus(w, "GET", addresses(w, "--new-key")["home"], "", 200)
	expectStatus(w, "GET", bare, key, 401)
}

func TestOnlyUnpromptedMessagesAreSilentAtTheKeyboard(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	w.CLI("presence", "out")
	activity := w.Write("activity", "")
	w.CLI("notify", "first news")
	w.TG.Send("hello")
	w.Spawn(w.Command("ask", "Shall I go on?"))
	silent := fmt.Sprint(w.TG.WaitMessage("first news").Silent, w.TG.WaitMessage("echo: hello").Silent, w.TG.WaitMessage("go on?").Silent)
	w.Must(os.Chtimes(activity, time.Time{}, time.Now().Add(-10*time.Minute)))
	w.CLI("notify", "second news")
	if silent != "true false false" || w.TG.WaitMessage("second news").Silent {
		t.Errorf("silent were %s:\n%s", silent, w.TG.Transcript())
	}
}

func TestAnswersAreAlsoSpokenWhileDriving(t *testing.T) {
	w := world(t).WithFakeAgent()
	tools.Need(t, "ffmpeg")
	w.Lua(fmt.Sprintf("bridge.settings.speaker = { command = { %q, '-w', '{output}' } }", tools.Need(t, "espeak-ng"))).Start()
	w.TG.Send("/presence driving")
	w.TG.WaitMessage("answers are also spoken")
	w.TG.Send("which way")
	w.TG.WaitMessage("echo: which way")
	w.TG.WaitFor(func(m faketg.Message) bool { return m.File != nil })
	w.TG.WaitCall("sendVoice")
}

func TestAnOversizedRequestIsRefusedAndDeclaresNothing(t *testing.T) {
	w := world(t).Start()
	home := addresses(w, "--phone")["home"]
	post := func(body io.Reader, want int) {
		response, err := http.Post(home, "text/plain", body)
		w.Must(err)
		if w.Must(response.Body.Close()); response.StatusCode != want {
			t.Errorf("got %s, want %d", response.Status, want)
		}
	}
	expectStatus(w, "POST", home, strings.Repeat("x", 80<<10), 431)
	post(bytes.NewReader(make([]byte, 50<<20)), 413)
	post(io.MultiReader(bytes.NewReader(make([]byte, 64<<10+1))), 413) // of no declared length
	expectState(w, "away//")
	post(bytes.NewReader(make([]byte, 64<<10)), 200)
	expectState(w, "home/home/")
}
