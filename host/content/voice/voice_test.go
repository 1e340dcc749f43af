package voice

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bridge/host/sys/fault"
	"bridge/tests/must"
	"bridge/tests/tools"
)

// Named whisper-cli, the test binary prints its arguments.
func TestMain(m *testing.M) {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "whisper-cli") {
		fmt.Println("[BLANK_AUDIO]\n", strings.Join(os.Args[1:], " "))
		return
	}
	goleak.VerifyTestMain(m)
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if fault.Code(err) != code || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v, want the code %s", err, code)
	}
}

// sound makes a file from an ffmpeg source.
func sound(t *testing.T, name, source string, args ...string) string {
	path := filepath.Join(t.TempDir(), name)
	must.Get(exec.Command(tools.Need(t, "ffmpeg"), append(append([]string{"-f", "lavfi", "-i", source}, args...), path)...).Output())
	return path
}

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func endpoint(t *testing.T, handler http.HandlerFunc) Engine {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Engine{URL: server.URL, APIKey: "sesame"}
}

func TestTranscribeWithACommand(t *testing.T) {
	t.Parallel()
	e := Engine{FFmpeg: tools.Need(t, "ffmpeg"), Command: []string{tools.Need(t, "pocketsphinx_continuous"), "-infile", "{input}"}}
	note := sound(t, "-a b; c.oga", "flite=text='what is the weather today':voice=slt", "-ar", "48000", "-c:a", "libopus")
	if text := must.Get(e.Transcribe(t.Context(), note)); text != "what is the weather today" {
		t.Errorf("heard %q", text)
	}
	_, err := e.Transcribe(t.Context(), sound(t, "quiet.wav", "anullsrc=d=1"))
	wantCode(t, err, NoSpeech)

	list := filepath.Join(filepath.Dir(note), "list.ogg")
	if err := errors.Join(os.Rename(note, filepath.Join(filepath.Dir(note), "private.ogg")),
		os.WriteFile(list, []byte("ffconcat version 1.0\nfile private.ogg\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err = e.Transcribe(t.Context(), list)
	wantCode(t, err, BadAudio)
}

func TestWhisperPreset(t *testing.T) {
	self := must.Get(os.Executable())
	program := file(t, "whisper-cli"+strings.TrimPrefix(filepath.Ext(self), ".test"), string(must.Get(os.ReadFile(self))))
	e := Engine{Preset: "whisper.cpp", Model: file(t, "{input}.bin", ""), FFmpeg: tools.Need(t, "ffmpeg")}
	t.Setenv("PATH", filepath.Dir(program)+string(os.PathListSeparator)+os.Getenv("PATH"))
	line := must.Get(e.Transcribe(t.Context(), sound(t, "a.wav", "sine=d=1")))
	if !strings.HasPrefix(line, "-m "+e.Model+" -f ") || !strings.HasSuffix(line, "in.wav -l auto -nt -np") {
		t.Errorf("ran with %q", line)
	}
}

func TestTranscribeFailures(t *testing.T) {
	t.Parallel()
	ffmpeg, audio := tools.Need(t, "ffmpeg"), sound(t, "a.wav", "sine=d=3")
	failing := []string{ffmpeg, "-no-such-flag", "{input}"}
	flooding := []string{ffmpeg, "-i", "{input}", "-ar", "384000", "-f", "f64le", "-"} // prints 9 MB
	for _, c := range []struct {
		code string
		Engine
	}{
		{NotConfigured, Engine{}},
		{BadConfig, Engine{Preset: "whisper.cpp", Command: failing}},
		{BadConfig, Engine{Preset: "other"}},
		{BadConfig, Engine{Command: []string{ffmpeg}}},
		{BadConfig, Engine{URL: "no-scheme", FFmpeg: ffmpeg}},
		{MissingModel, Engine{Preset: "whisper.cpp"}},
		{MissingTool, Engine{Command: failing, FFmpeg: "no-such-program"}},
		{MissingTool, Engine{Command: []string{"no-such-program", "{input}"}, FFmpeg: ffmpeg}},
		{TooLong, Engine{Command: failing, FFmpeg: ffmpeg, MaxDuration: time.Second}},
		{Timeout, Engine{Command: failing, FFmpeg: ffmpeg, Timeout: time.Nanosecond}},
		{Failed, Engine{Command: failing, FFmpeg: ffmpeg}},
		{Failed, Engine{Command: flooding, FFmpeg: ffmpeg}},
	} {
		_, err := c.Transcribe(t.Context(), audio)
		wantCode(t, err, c.code)
	}
	must.Get(os.Stat(audio))
}

func TestTranscribeWithAnEndpoint(t *testing.T) {
	t.Parallel()
	e := endpoint(t, func(w http.ResponseWriter, r *http.Request) {
		audio, header, err := r.FormFile("file")
		if err != nil {
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"text": fmt.Sprintln(r.URL.Path, r.Header.Get("Authorization"),
			r.FormValue("model"), r.FormValue("language"), header.Filename, string(must.Get(io.ReadAll(audio))[:4]))})
	})
	const want = "/v1/audio/transcriptions Bearer sesame whisper-1 de audio.ogg OggS"
	e.Language, e.FFmpeg = "de", "no-such-program"
	base := e.URL
	for _, suffix := range []string{"", "/v1/", "/v1/audio/transcriptions"} {
		e.URL = base + suffix
		if got := must.Get(e.Transcribe(t.Context(), file(t, "a.oga", "OggS"))); got != want {
			t.Errorf("%s: %s", suffix, got)
		}
	}
	e.FFmpeg = tools.Need(t, "ffmpeg")
	if got := must.Get(e.Transcribe(t.Context(), sound(t, "a.m4a", "sine=d=1"))); got != want {
		t.Errorf("converted: %s", got)
	}
}

func TestEndpointFailures(t *testing.T) {
	audio := file(t, "a.ogg", "OggS")
	for status, code := range map[int]string{401: Refused, 429: RateLimit, 413: TooLong, 500: Failed, 307: Failed, 200: Failed, 0: Unreachable} {
		_, err := endpoint(t, func(w http.ResponseWriter, _ *http.Request) {
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, `{"error":"the key sesame is wrong"}`)
		}).Transcribe(t.Context(), audio)
		wantCode(t, err, code)
	}
}

func checkVoiceNote(t *testing.T, s Speech) {
	t.Helper()
	facts := strings.Fields(strings.ReplaceAll(string(must.Get(exec.Command(tools.Need(t, "ffprobe"), "-v", "error", "-of", "csv=p=0",
		"-show_entries", "stream=codec_name,channels:format=format_name,duration", s.Path).Output())), ",", " "))
	if !slices.Equal(facts[:3], []string{"opus", "1", "ogg"}) || math.Abs(must.Get(strconv.ParseFloat(facts[3], 64))-s.Duration) > 0.05 {
		t.Errorf("%+v is %v", s, facts)
	}
}

func TestSpeakWithACommand(t *testing.T) {
	t.Parallel()
	e := Engine{FFmpeg: tools.Need(t, "ffmpeg"), Voice: "en-us", Command: []string{tools.Need(t, "espeak-ng"), "-v", "{voice}", "--stdin", "-w", "{output}"}}
	dir := t.TempDir()
	plain := must.Get(e.Speak(t.Context(), "Hello world.", dir))
	checkVoiceNote(t, plain)
	marked := must.Get(e.Speak(t.Context(), "# **Hello** [world](https://example.com)\n```\nlots of code\n```", dir))
	if plain.Duration < 0.5 || marked.Duration != plain.Duration {
		t.Errorf("plain took %v s, Markdown %v s", plain.Duration, marked.Duration)
	}
	for code, text := range map[string]string{NoSpeech: "```\ncode\n```\n---", TooLong: strings.Repeat("a", maxText+1)} {
		_, err := e.Speak(t.Context(), text, dir)
		wantCode(t, err, code)
	}
	for code, command := range map[string][]string{BadConfig: {e.Command[0], "{output}", "{text}"}, BadAudio: {e.Command[0], "-q", "{output}"}} {
		e.Command = command
		_, err := e.Speak(t.Context(), "Hello", dir)
		wantCode(t, err, code)
	}
	if left := must.Get(os.ReadDir(dir)); len(left) != 2 {
		t.Errorf("files: %v", left)
	}
}

func TestLongTextIsSpokenInPieces(t *testing.T) {
	t.Parallel()
	second, heard := must.Get(os.ReadFile(sound(t, "a.wav", "sine=d=1"))), make(chan string, 10)
	e := endpoint(t, func(w http.ResponseWriter, r *http.Request) {
		var body map[string]string
		if json.NewDecoder(r.Body).Decode(&body) == nil && r.URL.Path == "/v1/audio/speech" && body["voice"] == "af_heart" {
			heard <- body["input"]
			_, _ = w.Write(second)
		}
	})
	e.Voice, e.FFmpeg = "af_heart", tools.Need(t, "ffmpeg")
	text := strings.TrimSpace(strings.Repeat("This is one of very many sentences. ", 150))
	s := must.Get(e.Speak(t.Context(), text, t.TempDir()))
	checkVoiceNote(t, s)
	if len(heard) != 3 || s.Duration != 3 || <-heard+" "+<-heard+" "+<-heard != text {
		t.Errorf("the pieces do not add up: %+v", s)
	}
}

func TestSpoken(t *testing.T) {
	got := spoken("# Plan\n\n- [x] ~~old~~ *new* `a_b`\n- see https://www.example.com/x?y\n\n> Fish &amp; chips\\!\n> <b>Yes</b>\n\n" +
		"| a | b |\n|---|---|\n| 1 | 2 |\n\n    code\n\n![A cat](cat.png)")
	if want := "Plan.\nold new a_b.\nsee example.com.\nFish & chips! Yes.\na, b.\n1, 2.\nA cat."; got != want {
		t.Errorf("got %q", got)
	}
}

func TestPieces(t *testing.T) {
	for text, want := range map[string]string{
		"One two. Six ten more": "One two.|Six ten more", "aaa bbb ccc ddd": "aaa bbb ccc|ddd",
		"一二三四五六七八。九十一二三": "一二三四五六七八。|九十一二三", "abcdefghijklmn": "abcdefghijklm|n", "abcdefghijklm!!": "abcdefghijklm",
	} {
		if got := strings.Join(pieces(text, 13), "|"); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
