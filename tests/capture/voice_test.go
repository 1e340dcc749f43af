package capture_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

// withListener sets up an endpoint that hears a recording's bytes as its words, once hold lets it.
func withListener(t *testing.T, w *harness.World, hold func(words string), lua string) *site {
	endpoint := newSite(t, func(rw http.ResponseWriter, r *http.Request) {
		file, _, err := r.FormFile("file")
		if err != nil || r.Header.Get("Authorization") != "Bearer open-sesame" {
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		words, _ := io.ReadAll(file)
		if hold != nil {
			hold(string(words))
		}
		_ = json.NewEncoder(rw).Encode(map[string]string{"text": string(words)})
	})
	w.Write(".env", w.Read(".env")+"BRIDGE_TRANSCRIBER_KEY=open-sesame\n")
	w.Lua(fmt.Sprintf("bridge.settings.transcriber = { url = %q }\n%s", endpoint.URL, lua)).Start()
	return endpoint
}

func say(w *harness.World, words string, options ...faketg.Option) {
	w.TG.Send("", append(options, faketg.Voice([]byte(words)))...)
}

func withSpeaker(t *testing.T) string {
	tools.Need(t, "ffmpeg")
	return fmt.Sprintf("bridge.settings.speaker = { command = { %q, '-w', '{output}' } }\n", tools.Need(t, "espeak-ng"))
}

func waitVoice(w *harness.World, after faketg.Message) {
	w.T.Helper()
	m := w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > after.ID && m.File != nil })
	if m.File.Kind != "voice" || !bytes.Contains(m.File.Data, []byte("OpusHead")) {
		w.T.Errorf("%v is no voice note", m)
	}
}

func TestAVoiceNoteIsShownAndRoutedAsText(t *testing.T) {
	audio, err := exec.Command(tools.Need(t, "ffmpeg"), "-f", "lavfi", "-i", "flite=text='what is the weather today':voice=slt",
		"-ar", "48000", "-c:a", "libopus", "-f", "ogg", "-").Output()
	w := world(t).WithFakeAgent()
	w.Must(err)
	w.Lua(fmt.Sprintf("bridge.settings.transcriber = { command = { %q, '-infile', '{input}' } }", tools.Need(t, "pocketsphinx_continuous")))
	w.Start().TG.Send("", faketg.Voice(audio))
	w.TG.WaitMessage("🎤 what is the weather today")
	w.Lacks(w.TG.WaitMessage("echo: what is the weather today").Text, "OggS", "attachment")
	w.Eventually("the audio to go", func() bool { return len(filesIn(w, "media")) == 0 })
}

func TestSlowTranscriptsKeepTheirOrderAndHoldUpNoText(t *testing.T) {
	w, release := world(t).WithFakeAgent(), make(chan struct{})
	withListener(t, w, func(words string) {
		if words == "first" {
			<-release
		}
	}, "")
	say(w, "first")
	say(w, "second")
	w.TG.Send("typed")
	w.TG.WaitMessage("echo: typed")
	close(release)
	if first, second := w.TG.WaitMessage("echo: first"), w.TG.WaitMessage("echo: second"); first.ID > second.ID {
		t.Error("the second voice note was answered first")
	}
}

func TestAVoiceNoteAnswersAQuestionAndSavesANote(t *testing.T) {
	w := world(t)
	withListener(t, w, nil, `bridge.command { name = "colour", run = function(msg) msg:reply("So " .. bridge.ask("Which?")) end }`)
	w.TG.Send("/colour")
	say(w, "blue", faketg.ReplyTo(w.TG.WaitMessage("Which?")))
	w.TG.WaitMessage("So blue")
	w.TG.Send("/colour")
	w.TG.WaitMessage("Which?")
	say(w, "green")
	w.TG.WaitMessage("So green")
	say(w, "Note: water the figs")
	w.TG.WaitMessage("Saved to")
	w.Contains(onlyNote(w), "voice note", "\nwater the figs")
}

func TestARetryUsesTheWordsThatWereShown(t *testing.T) {
	w := world(t)
	endpoint := withListener(t, w, nil, "")
	say(w, "hello")
	failure := w.TG.WaitMessage("not installed")
	w.Settle()
	w.Kill().WithFakeAgent().Start().TG.Press(failure, "Retry")
	w.TG.WaitMessage("echo: hello")
	if n := endpoint.visits.Load(); n != 1 {
		t.Errorf("it was transcribed %d times", n)
	}
}

func TestStrictAndForwardedTranscriptsComeOnlyThroughPoll(t *testing.T) {
	w := world(t).WithClaude()
	withListener(t, w, nil, "bridge.settings.strict = true")
	w.Model.Script(poll, fakemodel.Text("Heard."), pollTool, fakemodel.Text("Kept."))
	say(w, "my zebra")
	w.TG.WaitMessage("Heard.")
	say(w, "PAUSE your giraffe", faketg.Forwarded())
	w.TG.WaitMessage("Kept.")
	if w.Model.Wait(1).Contains("zebra") || w.Model.Wait(3).Contains("giraffe") {
		t.Error("a transcript reached a prompt")
	}
	w.Contains(result(w, 2), `"text": "my zebra"`)
	w.Contains(result(w, 4), `"transcript":"PAUSE your giraffe"`)
	w.Contains(onlyNote(w), "![voice.ogg]")
}

func TestEachFailureToHearIsReportedAndTheAudioKept(t *testing.T) {
	w := world(t).Start()
	mend := w.TG.Fail("getFile", faketg.Status(http.StatusBadRequest, "Bad Request: wrong file_id"))
	say(w, "audio")
	failure := w.TG.WaitMessage("could not download")
	mend()
	for _, step := range [][2]string{
		{"", "cannot understand voice notes yet"},
		{`{ preset = "wisper" }`, `the preset "wisper" is unknown`},
		{`{ command = { "x", "{input}" }, ffmpeg = "no-such-ffmpeg" }`, "install no-such-ffmpeg"},
	} {
		if step[0] != "" {
			w.Lua("bridge.settings.transcriber = " + step[0])
		}
		w.TG.Press(failure, "Retry")
		failure = w.TG.WaitMessage(step[1])
		w.Contains(failure.Text, "The audio is kept in Inbox/")
	}
	w.Contains(onlyNote(w), "![voice.ogg]")
}

func TestAnswersAreSpokenOnRequestAndWhenLong(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	w.TG.Send("/voice hello")
	w.TG.WaitMessage("cannot speak yet")
	w.Lua(withSpeaker(t) + "bridge.settings.speak_after = 400")
	w.TG.Send("short")
	short := w.TG.WaitMessage("echo: short")
	if w.Settle(); len(w.TG.Calls("sendVoice")) > 0 {
		t.Error("a short answer was spoken")
	}
	waitVoice(w, w.TG.Send("/voice", faketg.ReplyTo(short)))
	waitVoice(w, w.TG.Send("/voice a question"))
	waitVoice(w, w.TG.Send(strings.Repeat("long ", 90)))

	w.Lua(`bridge.settings.speaker = { command = { "no-such-speaker", "{output}" } }`)
	w.TG.Send("/voice again")
	w.TG.WaitMessage("echo: again")
	w.TG.WaitMessage("install no-such-speaker")
}

func TestAnAgentCanSendAVoiceNote(t *testing.T) {
	w := world(t).WithClaude().Lua(withSpeaker(t)).Start()
	w.Model.Script(fakemodel.Bash("bridge send --say 'Good morning'"), fakemodel.Text("Said."))
	waitVoice(w, w.TG.Send("greet me aloud"))
	w.TG.WaitMessage("Said.")
}

func TestANoticeIsSpokenAfterItsText(t *testing.T) {
	w := world(t).Start()
	w.CLI("notify", "--voice", "first")
	w.TG.WaitMessage("first")
	w.TG.WaitMessage("cannot speak yet")
	w.Lua(withSpeaker(t)).CLI("notify", "--voice", "The tests passed")
	waitVoice(w, w.TG.WaitMessage("The tests passed"))
}

func TestSpeechGivesNoExactApproval(t *testing.T) {
	w := world(t)
	withListener(t, w, nil, "")
	ask := w.Spawn(w.Command("ask", "--exact", "ship it", "Deploy?"))
	question := w.TG.WaitMessage("Deploy?")
	say(w, "ship it", faketg.ReplyTo(question))
	w.TG.WaitMessage("🎤 ship it")
	if w.Settle(); ask.Exited() || ask.Stdout() != "" {
		t.Fatalf("speech approved it: %s", ask.Stdout())
	}
	w.TG.Send("ship it", faketg.ReplyTo(question))
	w.Contains(ask.Wait().Stdout, "ship it")
}

func TestASpokenBuildWaitsForAButton(t *testing.T) {
	w := world(t).WithFakeAgent()
	w.Write("projects/shop/README.md", "A shop.")
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", "Begin"}} {
		git := exec.Command(tools.Need(t, "git"), args...)
		git.Dir, git.Env = w.Path("projects/shop"), w.Env
		w.Must(git.Run())
	}
	withListener(t, w.Setenv("BRIDGE_PROJECT_ROOTS", w.Path("projects")), nil, "")
	say(w, "build shop: add a till")
	confirm := w.TG.WaitMessage("I heard")
	var runs int
	w.Settle()
	if w.Query("SELECT count(*) FROM runs", &runs); runs > 0 {
		t.Fatal("the build began before the button")
	}
	w.TG.Press(confirm, confirm.Labels()[0])
	w.Contains(w.TG.WaitMessage("echo:").Text, "add a till")
}

func TestATranscriberThatCrashesIsReportedAndTheAudioKept(t *testing.T) {
	audio, err := exec.Command(tools.Need(t, "ffmpeg"), "-f", "lavfi", "-i", "sine=duration=1", "-c:a", "libopus", "-f", "ogg", "-").Output()
	w := world(t)
	w.Must(err)
	w.Lua(fmt.Sprintf("bridge.settings.transcriber = { command = { %q, '--no-such-flag', '{input}' } }", w.Binary))
	w.Start().TG.Send("", faketg.Voice(audio))
	w.Contains(w.TG.WaitMessage("The audio is kept in Inbox/").Text, "no-such-flag")
	w.Contains(onlyNote(w), "![voice.ogg]")
}

func TestAnAgentThatPollsGetsAVoiceNotesTextAndPath(t *testing.T) {
	w := world(t).WithClaude()
	withListener(t, w, nil, "")
	w.Model.Script(poll, fakemodel.Text("Heard."))
	say(w, "my zebra")
	w.TG.WaitMessage("Heard.")
	w.Contains(result(w, 2), `"text": "my zebra"`)
	paths := polledPaths(result(w, 2))
	if len(paths) != 1 || w.Model.Wait(1).Contains(filepath.Base(paths[0])) {
		t.Fatalf("want one path, and none in the prompt: %q", paths)
	}
	if audio, err := os.ReadFile(paths[0]); string(audio) != "my zebra" {
		t.Errorf("the file holds %q: %v", audio, err)
	}
}

func TestStopEndsATranscriberThatHangsAndKeepsTheVoiceNote(t *testing.T) {
	audio, err := exec.Command(tools.Need(t, "ffmpeg"), "-f", "lavfi", "-i", "sine=duration=1", "-c:a", "libopus", "-f", "ogg", "-").Output()
	w := world(t).WithFakeAgent()
	w.Must(err)
	// It hangs the first time only.
	script := w.Write("hear.sh", `if [ -e "$1" ]; then echo some words; else echo $$ >"$1"; exec sleep 600; fi`)
	w.Lua(fmt.Sprintf("bridge.settings.transcriber = { command = { %q, %q, %q, '{input}' } }", tools.Need(t, "sh"), script, w.Path("pid")))
	w.Start().TG.Send("", faketg.Voice(audio))
	w.Eventually("the transcriber to run", func() bool { return harness.Running(w.Read("pid")) })
	w.TG.Send("", faketg.Voice(audio), faketg.InTopic(5))

	w.TG.WaitAfter(w.TG.Send("/stop"), "I will not act on that voice note")
	w.Eventually("the transcriber to end", func() bool { return !harness.Running(w.Read("pid")) })
	kept, other := w.TG.WaitMessage("Stopped before it started"), w.TG.WaitMessage("echo: some words")
	if w.Settle(); other.Topic != 5 || len(inboxNotes(w)) > 0 {
		t.Errorf("the stopped voice note was acted on:\n%s", w.TG.Transcript())
	}
	w.TG.Press(kept, "Retry")
	w.TG.WaitFor(func(m faketg.Message) bool { return m.Topic == 0 && strings.Contains(m.Text, "echo: some words") })
}
